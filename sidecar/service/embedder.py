"""The embedding model's life in the daemon: found or downloaded, loaded, tried again, and replaced."""

import logging
import os
import weakref

import anyio
from anyio import to_thread
from anyio.lowlevel import checkpoint_if_cancelled
from msgspec.structs import replace

from sidecar.client.system import return_free_memory
from sidecar.embed import models
from sidecar.embed.encoder import Encoder
from sidecar.model.errors import BUG_MESSAGE, ModelUnavailable
from sidecar.model.results import ModelState, ModelStatus
from sidecar.service.settings import SettingsFile

_FIRST_RETRY_S = 30.0
_LAST_RETRY_S = 1800.0
_LET_GO_S = 600.0
_LET_GO_POLL_S = 0.5
_UNKNOWN = "the settings cannot be read, so it is not known which model to load"
_log = logging.getLogger(__name__)


class Embedder:
    """A model serves until the one that the settings name in its place has loaded."""

    def __init__(self, settings: SettingsFile) -> None:
        self._settings = settings
        self._serving: tuple[str, Encoder] | None = None
        self._wanted = ModelStatus(name=self._wanted_name(), state=ModelState.LOADING)
        self._progress = _Progress()
        self._looked = anyio.Event()
        self._attempts = anyio.CancelScope()

    @property
    def encoder(self) -> Encoder | None:
        serving = self._serving
        return serving[1] if serving and self._is_on else None

    @property
    def status(self) -> ModelStatus:
        wanted, serving = self._wanted, self._serving
        if not self._is_on:
            return ModelStatus(name=wanted.name, state=ModelState.OFF)
        if wanted.state is ModelState.DOWNLOADING:
            progress = self._progress
            wanted = replace(
                wanted, downloaded_bytes=progress.downloaded_bytes, total_bytes=progress.total_bytes
            )
        if serving is None:
            return wanted
        name = serving[0]
        return ModelStatus(name=name, state=ModelState.READY, next=wanted if wanted.name != name else None)

    async def wait_for_local_model(self) -> None:
        """Wait out the moment it takes to load a first model that is on disk, but never a download."""
        is_renamed = self._wanted_name() != self._wanted.name and not self._settings.problem
        is_mended = self._wanted.problem == _UNKNOWN and not self._settings.problem
        if is_renamed or is_mended or (self._wanted.state is ModelState.OFF and self._is_on):
            self._start_over(self._wanted_name())
        if self._serving is None:
            await self._looked.wait()

    def retry(self) -> None:
        if self._wanted.state in (ModelState.UNAVAILABLE, ModelState.OFF) and self._is_on:
            self._start_over(self._wanted.name)

    async def run(self) -> None:
        while True:
            with self._attempts:
                await self._load_patiently()
                await anyio.sleep_forever()
            self._attempts = anyio.CancelScope()

    def _start_over(self, name: str) -> None:
        self._wanted = ModelStatus(name=name, state=ModelState.LOADING)
        if self._looked.is_set():
            self._looked = anyio.Event()
        self._attempts.cancel()

    async def _load_patiently(self) -> None:
        pause_s, problem = _FIRST_RETRY_S, None
        while True:
            try:
                return await self._load(self._wanted.name)
            except (ModelUnavailable, OSError) as error:
                if str(error) != problem:
                    outcome = "the model is not switched" if self._serving else "recall is by keyword only"
                    _log.warning("%s: %s", outcome, error)
                problem = str(error)
            except Exception:
                _log.exception("the model could not be loaded")
                problem = BUG_MESSAGE
            await checkpoint_if_cancelled()
            self._decide(ModelState.UNAVAILABLE, problem)
            await anyio.sleep(pause_s)
            pause_s = min(pause_s * 2, _LAST_RETRY_S)

    async def _load(self, name: str) -> None:
        if not self._is_on:
            self._decide(ModelState.OFF)
            return
        if self._serving and self._serving[0] == name:
            self._decide(ModelState.READY)
            return
        # Settings that cannot be read name the default, and a typo must not cost another model's vectors.
        if self._settings.problem and not os.environ.get("SIDECAR_MODEL"):
            raise ModelUnavailable(_UNKNOWN)
        files = await to_thread.run_sync(models.find, name, abandon_on_cancel=True)
        await checkpoint_if_cancelled()
        if files is None:
            if not self._settings.current.model.download:
                raise ModelUnavailable(f"{name} is not on this machine, and `model.download` is off")
            self._decide(ModelState.DOWNLOADING)
            self._progress = progress = _Progress()
            files = await to_thread.run_sync(models.download, name, progress.report, abandon_on_cancel=True)
        try:
            encoder = await to_thread.run_sync(Encoder, files)
        except ModelUnavailable as error:
            raise ModelUnavailable(f"{str(error).rstrip('.')}. {models.way_to_mend(name)}") from error
        await self._serve(name, encoder)

    async def _serve(self, name: str, encoder: Encoder) -> None:
        await checkpoint_if_cancelled()
        earlier = self._retire()
        self._serving = name, encoder
        self._decide(ModelState.READY)
        _log.info("model %s is ready", name)
        return_free_memory()
        if earlier is not None:
            # Each open bank lets go at its next step of upkeep, and each request as it ends.
            with anyio.move_on_after(_LET_GO_S):
                while earlier() is not None:
                    await anyio.sleep(_LET_GO_POLL_S)
            return_free_memory()

    def _retire(self) -> "weakref.ref[Encoder] | None":
        if self._serving is None:
            return None
        self._serving[1].is_retired = True
        return weakref.ref(self._serving[1])

    def _decide(self, state: ModelState, problem: str | None = None) -> None:
        self._wanted = ModelStatus(name=self._wanted.name, state=state, problem=problem)
        self._looked.set()

    @property
    def _is_on(self) -> bool:
        return self._settings.current.model.enabled

    def _wanted_name(self) -> str:
        return models.usual_name(os.environ.get("SIDECAR_MODEL") or self._settings.current.model.name)


class _Progress:
    """One for each download, because an abandoned one goes on reporting."""

    downloaded_bytes = total_bytes = 0

    def report(self, downloaded_bytes: int, total_bytes: int) -> None:
        self.downloaded_bytes, self.total_bytes = downloaded_bytes, total_bytes
