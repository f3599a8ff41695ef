"""The queue of steps waiting to be learned from. It is the spool, so a crash loses none."""

import json
import logging
import math
import os
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import anyio
import msgspec
from anyio import to_thread
from msgspec.structs import replace

from sidecar.client import spool
from sidecar.client.home import Home
from sidecar.model.errors import InvalidInput, StoreError
from sidecar.model.steps import Step, StepType
from sidecar.model.text import map_strings, plural, storable
from sidecar.service.failures import Failures
from sidecar.service.ticks import next_tick

_HEAD_START_S = 0.05  # For the agent, whose next hook is starting.
_LOOKS_GATHER_S = 5.0
_STEPS_AT_ONCE = 200
_IDS_REMEMBERED = 2000
_CLEAR_EVERY_S = 3600
_LITTER_AFTER_S = 2 * 86400
_LEARNING = (None, "learning")
_log = logging.getLogger(__name__)


def decode_step(told: object) -> Step:
    try:
        step = msgspec.convert(map_strings(told, storable), Step, strict=False)
    except (msgspec.ValidationError, RecursionError) as error:
        raise InvalidInput(f"the step is malformed: {error}") from None
    # As it was told, since a folder's name need not be valid Unicode.
    folder = cast("dict[str, str]", told).get("folder", "")
    return replace(step, folder=step.clone if step.clone and not os.path.isdir(folder) else folder)


def runs_of(steps: Mapping[str, Step]) -> list[tuple[tuple[str, str], list[str]]]:
    """Their names, in runs from one place. Each run costs a commit, so a backlog is learned in few.

    A step may overtake those of other places, but none of its own conversation, and no prompt another.
    A private step keeps its place among all, since it ends every attempt at a fix in its project.
    """
    runs: list[tuple[tuple[str, str], list[str]]] = []
    latest: dict[object, int] = {}
    for name, step in steps.items():
        ties = [step.conversation, *([StepType.PROMPT] if step.is_users_prompt else [])]
        number = latest.get(step.place, -1)
        if step.is_private or number < max(latest.get(tie, 0) for tie in ties):
            number = len(runs)
            runs.append((step.place, []))
        runs[number][1].append(name)
        if step.is_private:
            latest.clear()
        latest |= dict.fromkeys([step.place, *ties], number)
    return runs


def due_among(steps: Mapping[str, Step], now: float) -> dict[str, Step]:
    """Most steps only look. To spare commits, they wait a little for one of theirs that does more."""
    due = {
        step.conversation
        for step in steps.values()
        if not step.only_looks or abs(now - step.time.timestamp()) >= _LOOKS_GATHER_S
    }
    return {name: step for name, step in steps.items() if step.conversation in due}


class Inbox:
    """Only the event loop may call it."""

    def __init__(
        self,
        home: Home,
        learn: Callable[[Sequence[Step]], Awaitable[None]],
        admit: Callable[[Step], bool],
    ) -> None:
        """`learn` gets steps from one folder, in order. `admit` is asked of those that hooks wrote."""
        self.failures = Failures()
        self._home = home
        self._learn = learn
        self._admit = admit
        self._waiting: dict[str, Step] = {}
        self._learned: dict[str, None] = {}
        self._arrived = anyio.Event()
        self._urgent = anyio.Event()
        self._drained = anyio.Event()
        self._are_all_wanted = False

    @property
    def pending(self) -> int:
        return len(spool.names(self._home))

    @property
    def problems(self) -> list[str]:
        dropped = spool.dropped(self._home)
        return [f"the spool was full, and sidecar dropped {plural(dropped, 'step')}"] if dropped else []

    async def put(self, told: dict[str, Any], step: Step) -> None:
        """On return the step is on disk. Its edits are held in RAM alone."""

        def write() -> None:
            scrubbed = spool.scrubbed(cast("Any", told))
            name = spool.name_of(scrubbed)
            # First, or the file could be taken for one that a hook wrote.
            self._waiting[name] = replace(decode_step(scrubbed), edits=() if step.is_private else step.edits)
            try:
                spool.put(self._home, scrubbed, is_short=len(self._waiting) < spool.MAX_STEPS // 50)
            except OSError as error:
                del self._waiting[name]
                raise StoreError(f"cannot write to {self._home.spool}: {error.strerror}") from error

        await to_thread.run_sync(write)
        if not step.only_looks:
            self._arrived.set()

    async def caught_up(self, wait_s: float) -> None:
        """Wait, for so long at most, until the steps that are here are stored."""
        if spool.names(self._home):
            self._are_all_wanted = True
            await self._hurry(wait_s)

    async def lessons_learned(self, wait_s: float, *, apart_from: str | None = None) -> None:
        """As `caught_up`, for a reader of memories alone. One conversation's steps may be left waiting."""
        waiting = (self._waiting.get(name) for name in spool.names(self._home))
        if any(step is None or not (step.only_looks or step.conversation == apart_from) for step in waiting):
            await self._hurry(wait_s)

    async def discard(self, is_doomed: Callable[[Step], bool]) -> None:
        """Take steps out of the spool unlearned. `is_doomed` may block."""

        def doomed() -> dict[str, Step]:
            return {
                name: step for name, step in self._read(spool.names(self._home)).items() if is_doomed(step)
            }

        for name, step in (await to_thread.run_sync(doomed)).items():
            self._note_learned([step])
            Path(self._home.spool, name).unlink(missing_ok=True)

    async def run(self) -> None:
        cleared_at = -math.inf
        while True:
            if time.monotonic() > cleared_at + _CLEAR_EVERY_S:
                cleared_at = time.monotonic()
                await to_thread.run_sync(self._clear_litter)
            self._arrived, self._urgent = anyio.Event(), anyio.Event()
            drained, self._drained = self._drained, anyio.Event()
            with self.failures.guarding((None, "spool")):
                await self._drain()
            drained.set()
            with anyio.CancelScope(deadline=next_tick()):
                await self._arrived.wait()
                with anyio.move_on_after(_HEAD_START_S):
                    await self._urgent.wait()

    async def _hurry(self, wait_s: float) -> None:
        self._arrived.set()
        self._urgent.set()
        with anyio.move_on_after(wait_s):
            await self._drained.wait()

    async def _drain(self) -> None:
        names = spool.names(self._home)
        are_all_wanted, self._are_all_wanted = self._are_all_wanted, False
        for name in [name for name, step in list(self._waiting.items()) if step.id in self._learned]:
            if name not in names:
                del self._waiting[name]
        if unread := [name for name in names if name not in self._waiting]:
            for name, step in (await to_thread.run_sync(self._read, unread)).items():
                if name not in self._waiting:
                    self._waiting[name] = step
                    if not self._admit(step):
                        self._note_learned([step])
        steps = {name: self._waiting[name] for name in names if name in self._waiting}
        places = {step.place for step in steps.values()}
        self.failures.drop(lambda job: isinstance(job[1], tuple) and job[1] not in places)
        for place, some in runs_of(steps if are_all_wanted else due_among(steps, time.time())):
            if self.failures.may_try((None, place)):
                with self.failures.guarding((None, place)):
                    for start in range(0, len(some), _STEPS_AT_ONCE):
                        await self._take(some[start : start + _STEPS_AT_ONCE])

    async def _take(self, names: Sequence[str]) -> None:
        # A hook that gave up waiting spools a step that the daemon did get.
        steps = [self._waiting[name] for name in names if self._waiting[name].id not in self._learned]
        try:
            if steps:
                await self._learn(steps)
        except (StoreError, OSError):
            raise  # They wait for the store to be mended.
        except Exception:
            # One step that cannot be learned from must not hold up the rest.
            if len(names) > 1:
                for name in names:
                    await self._take([name])
                return
            with self.failures.guarding(_LEARNING):
                raise  # It is logged, and reported until a step is next learned from.
        else:
            self.failures.drop(lambda job: job == _LEARNING)
        self._note_learned(steps)
        for name in names:
            Path(self._home.spool, name).unlink(missing_ok=True)
            del self._waiting[name]

    def _note_learned(self, steps: Sequence[Step]) -> None:
        self._learned |= dict.fromkeys(step.id for step in steps)
        while len(self._learned) > _IDS_REMEMBERED:
            del self._learned[next(iter(self._learned))]

    def _read(self, names: Sequence[str]) -> dict[str, Step]:
        steps = {}
        for name in names:
            path = Path(self._home.spool, name)
            try:
                steps[name] = decode_step(json.loads(path.read_bytes()))
            except FileNotFoundError:
                continue  # It was learned from, or discarded, a moment ago.
            except (ValueError, RecursionError, InvalidInput):
                _log.warning("%s is not a step, and was deleted", path)
                path.unlink(missing_ok=True)
        return steps

    def _clear_litter(self) -> None:
        """The marks of old conversations, and drafts that a hook was cut short in writing."""
        for path in [*Path(self._home.marks).glob("*"), *Path(self._home.spool).glob(f"*{spool.SUFFIX}.*")]:
            with suppress(OSError):
                if path.stat().st_mtime < time.time() - _LITTER_AFTER_S:
                    path.unlink()
