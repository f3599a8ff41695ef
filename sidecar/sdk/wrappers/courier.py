"""A wrapper's dealings with sidecar. Like a hook, it tries the daemon briefly and then does without it."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from sidecar.client.autostart import start_from_library
from sidecar.client.home import Home
from sidecar.client.hooks import delivery, offline
from sidecar.client.hooks.step import GUEST, Step
from sidecar.client.places import is_catch_all
from sidecar.client.wrapper import without_tools
from sidecar.model.requests import MAX_QUERY_CHARS

_log = logging.getLogger("sidecar.sdk")


@dataclass(frozen=True)
class Options:
    agent: str
    home: str
    project: str | None
    conversation: str | None
    recall: bool
    capture: bool
    trusted: bool
    budget: int | None
    timeout_s: float


class Courier:
    """For one request, and all that it asks shares one deadline. Every call blocks."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._home = Home(options.home)
        self._deadline = time.time() + options.timeout_s

    @property
    def has_project(self) -> bool:
        """What a service learned in `/` or the home folder would hold in every project."""
        if self._options.project or os.environ.get("SIDECAR_PROJECT"):
            return True
        with suppress(OSError):
            return not is_catch_all(os.getcwd())
        return False

    def brief(self, prompt: str) -> str:
        options = self._options
        params = {"prompt": prompt[:MAX_QUERY_CHARS], "budget": options.budget, "project": options.project}
        if (answer := self._ask("brief", params)) is not None:
            return str(answer["text"])
        text, _ = offline.brief_alone(self._home, self._completed({"type": "start"}), options.budget)
        return without_tools(text)

    def tell(self, step: Step) -> None:
        """Only the daemon can be told of an edit, since a file's contents are kept off the disk."""
        step = self._completed(step)
        if self._ask("hook", {"step": step}) is None:
            self._spool(step)

    def post(self, step: Step) -> None:
        """Waits for no daemon, and so may be called from a stream, or as the program exits."""
        self._spool(self._completed(step))

    def _ask(self, method: str, params: object) -> Any:
        if time.time() >= self._deadline:
            return None
        answer, should_start = delivery.ask(self._home, method, params, self._deadline)
        if answer is None:
            _log.debug("the daemon gave no answer to `%s`", method)
        if should_start:
            with quietly("starting the daemon"):
                start_from_library(self._home)
        return answer

    def _completed(self, told: Step) -> Step:
        options = self._options
        step = told | {"agent": options.agent, "folder": options.project or os.getcwd()}
        if not options.trusted:
            step["subagent"] = GUEST
        delivery.complete(self._home, step, self._deadline)
        step["is_private"] |= told.get("is_private", False)
        if options.project:
            step["project"] = options.project
        return step

    def _spool(self, step: Step) -> None:
        if problem := offline.answer_alone(self._home, step, should_start=False)["problem"]:
            _log.debug("a step was lost: %s", problem)


@contextmanager
def quietly(doing: str) -> Iterator[None]:
    try:
        yield
    except Exception:
        _log.debug("%s failed", doing, exc_info=True)
