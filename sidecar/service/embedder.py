"""The embedding model's life in the daemon: found or downloaded, loaded, and tried again if absent."""

import logging
import os
from contextlib import suppress

import anyio
from anyio import to_thread

from sidecar.client.system import return_free_memory
from sidecar.embed import models
from sidecar.embed.encoder import Encoder
from sidecar.model.errors import BUG_MESSAGE, ModelUnavailable
from sidecar.model.results import ModelState, ModelStatus
from sidecar.service.settings import SettingsFile

_FIRST_RETRY_S = 30.0
_LAST_RETRY_S = 1800.0
_log = logging.getLogger(__name__)


class Embedder:
    def __init__(self, settings: SettingsFile) -> None:
        self._encoder: Encoder | None = None
        self._settings = settings
        self._state = ModelState.LOADING
        self._problem: str | None = None
        self._progress = (0, 0)
        self._name = self._wanted_name()
        self._looked = anyio.Event()
        self._retry = anyio.Event()

    @property
    def encoder(self) -> Encoder | None:
        return self._encoder if self._is_on else None

    @property
    def status(self) -> ModelStatus:
        downloaded, total = self._progress
        return ModelStatus(
            name=self._name,
            state=self._state if self._is_on else ModelState.OFF,
            problem=self._problem,
            downloaded_bytes=downloaded,
            total_bytes=total,
        )

    async def wait_for_local_model(self) -> None:
        """Wait out the moment it takes to load a model that is on disk, but never a download."""
        if self._state is ModelState.OFF:
            self.retry()
        await self._looked.wait()

    def retry(self) -> None:
        if self._state in (ModelState.UNAVAILABLE, ModelState.OFF) and self._is_on:
            self._state = ModelState.LOADING
            self._looked = anyio.Event()
            self._retry.set()

    async def run(self) -> None:
        """Returns once the model is loaded."""
        pause_s = _FIRST_RETRY_S
        while True:
            try:
                await self._load()
            except (ModelUnavailable, OSError) as error:
                if str(error) != self._problem:
                    _log.warning("recall is by keyword only: %s", error)
                self._state, self._problem = ModelState.UNAVAILABLE, str(error)
            except Exception:
                _log.exception("the model could not be loaded")
                self._state, self._problem = ModelState.UNAVAILABLE, BUG_MESSAGE
            self._looked.set()
            if self._encoder is not None:
                return
            self._retry = anyio.Event()
            with suppress(TimeoutError), anyio.fail_after(pause_s):
                await self._retry.wait()
            pause_s = min(pause_s * 2, _LAST_RETRY_S)

    async def _load(self) -> None:
        self._name = self._wanted_name()
        if not self._is_on:
            self._state = ModelState.OFF
            return
        files = await to_thread.run_sync(models.find, self._name)
        if files is None:
            if not self._settings.current.model.download:
                raise ModelUnavailable(f"{self._name} is not on this machine, and `model.download` is off")
            self._state = ModelState.DOWNLOADING
            self._looked.set()
            files = await to_thread.run_sync(
                models.download, self._name, self._report, abandon_on_cancel=True
            )
        self._encoder = await to_thread.run_sync(Encoder, files)
        return_free_memory()
        self._state, self._problem = ModelState.READY, None
        _log.info("model %s is ready", self._name)

    @property
    def _is_on(self) -> bool:
        return self._settings.current.model.enabled

    def _report(self, downloaded_bytes: int, total_bytes: int) -> None:
        self._progress = downloaded_bytes, total_bytes

    def _wanted_name(self) -> str:
        return os.environ.get("SIDECAR_MODEL") or self._settings.current.model.name
