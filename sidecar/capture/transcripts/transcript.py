"""One transcript, as the requests that replay it in a project."""

import json
import os
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby
from pathlib import Path

from sidecar.capture.checkout import Checkout, find_checkout
from sidecar.capture.transcripts.finding import recognise, top_of
from sidecar.capture.transcripts.records import Records
from sidecar.client import spool
from sidecar.client.hooks.agents.fields import is_full_path
from sidecar.client.hooks.delivery import cut_to_size
from sidecar.client.hooks.step import Step
from sidecar.client.hooks.words import opts_out, own_words
from sidecar.client.jobs import job_of
from sidecar.model.errors import InvalidInput
from sidecar.model.requests import Replay

_OPENINGS = ("prompt", "notification")
_TICK_S = 1e-5
_PAGE_CHARS = 2 * 2**20


class Transcript:
    def __init__(self, path: Path) -> None:
        """Raises `OSError` if the file cannot be read, as does `replays`."""
        known = recognise(path)
        if known is None:
            raise InvalidInput("it is not a transcript of Claude Code, Codex or Gemini CLI")
        self.path = path
        self._reader, self.header = known
        self._records = Records(path)

    @property
    def unreadable(self) -> int:
        """How many lines `replays` has had to pass over."""
        return self._records.unreadable

    def replays(self, checkout: Checkout, *, dry_run: bool) -> Iterator[Replay]:
        """Each has whole turns of one conversation. A forked file begins with another's."""
        if self.header.is_subagents:
            return
        told = list(filter(_matters, map(_sized, self._reader.steps_in(iter(self._records), self.path))))
        steps = _in_order(told, self.header.time or self.path.stat().st_mtime)
        for time in self._records.opt_outs:
            if (index := bisect_right(steps, time, key=lambda step: step["time"])) < len(steps):
                steps[index]["is_private"] = True
        kept = _moved(_without_private_turns(_without_asides(steps)), self.header.folder, checkout)
        for _, conversation in groupby(kept, key=lambda step: step["session"]):
            for page in _pages(_scrubbed(step, self._reader.AGENT) for step in conversation):
                yield Replay(project=str(checkout.root), steps=page, dry_run=dry_run)


def _sized(step: Step) -> Step:
    step.setdefault("edits", [])
    cut_to_size(step)
    return step


def _matters(step: Step) -> bool:
    """Most steps only look around, and teach nothing."""
    if step["type"] == "prompt":
        return bool(own_words(step.get("text", "")))
    return step["type"] != "after_tool" or bool(step.get("writes") or job_of(step.get("command", "")))


def _in_order(steps: list[Step], start: float) -> list[Step]:
    """Each later than the one before, so that a time says how far a transcript has been imported."""
    time = 0.0
    for step in steps:
        step["time"] = time = max(step["time"] or time or start, time + _TICK_S)
    return steps


def _without_asides(steps: list[Step]) -> Iterator[Step]:
    """Of the agent's messages, a hook hears only the one that ends a turn."""
    for step, following in zip(steps, [*steps[1:], None], strict=False):
        is_closing = step["type"] == "stop" and (following is None or following["type"] in _OPENINGS)
        if is_closing or step["type"] in ("prompt", "after_tool") or step.get("is_private"):
            yield step


def _without_private_turns(steps: Iterable[Step]) -> Iterator[Step]:
    """One empty step is left of each, since a fix must not reach across it."""
    is_private = False
    for step in steps:
        if step["type"] == "prompt" or step.get("is_private"):
            is_private = opts_out(own_words(step["text"])) if step["type"] == "prompt" else True
            yield step | {"is_private": is_private}
        elif not is_private:
            yield step


def _moved(steps: Iterable[Step], start: str, checkout: Checkout) -> Iterator[Step]:
    """As if taken in this working tree. Those taken after leaving the project are left out."""
    # One from elsewhere was named by the user, and its own top stands for this project's.
    home = checkout if top_of(start, checkout) or not is_full_path(start) else find_checkout(Path(start))

    @cache
    def locate(folder: str) -> tuple[str, str, str] | None:
        """The folder as it was, its top as the agent spelled it, and the folder here."""
        folder = os.path.normpath(os.path.join(start, folder) if start else checkout.root / folder)
        top = top_of(folder, checkout) or top_of(folder, home)
        if top is None:
            return None if is_full_path(start) or not start else (folder, start, str(checkout.root))
        if top in checkout.root.parents and not top_of(folder, checkout):
            return folder, str(checkout.root), folder  # Begun above the project, so its paths hold.
        within = Path(os.path.realpath(folder)).relative_to(top)
        spelled = folder.removesuffix(f"{os.sep}{within}") if within.parts else folder
        return folder, spelled, str(checkout.root / within)

    for step in steps:
        if (place := locate(step["folder"])) is None:
            continue
        step["clone"], top, step["folder"] = place
        if "command" in step:
            step["command"] = step["command"].replace(top, str(checkout.root))
        step["files"] = [_rebased(file, top, checkout.root) for file in step.get("files", ())]
        for edit in step.get("edits", ()):
            edit["file"] = _rebased(edit["file"], top, checkout.root)
        yield step


def _rebased(file: str, top: str, root: Path) -> str:
    return str(root / os.path.relpath(file, top)) if file.startswith(os.path.join(top, "")) else file


def _scrubbed(step: Step, agent: str) -> Step:
    """The edits stay, as they do in the daemon's RAM for a hook's step."""
    edits = [] if step.get("is_private") else step.get("edits", [])
    return spool.scrubbed(step) | {"id": "0", "agent": agent, "project": "", "edits": edits}


def _pages(steps: Iterable[Step]) -> Iterator[list[str]]:
    page: list[str] = []
    chars = 0
    for step in steps:
        if chars > _PAGE_CHARS * (1 if step["type"] == "prompt" else 4):
            yield page
            page, chars = [], 0
        page.append(json.dumps(step))
        chars += len(page[-1])
    yield page
