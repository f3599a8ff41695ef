"""Play episodes and their recorded diagnostics to a real `sidecar lsp`, and see what comes of it."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec

from bench.episodes.connection import Connection
from bench.episodes.desk import Beat, Desk
from bench.episodes.script import Episode
from bench.episodes.traces import Trace
from sidecar.cli.peer import SIDECAR, PeerFailed
from sidecar.cli.progress import is_settled
from sidecar.cli.sandbox import Sandbox
from sidecar.client.transport import Message
from sidecar.model.memory import Memory
from sidecar.model.results import Status

_POLL_S = 0.1
_SETTLE_TIMEOUT_S = 120
# No message says that an error gets no hint.
_HINT_WAIT_S = 2.0


@dataclass(frozen=True)
class _Pace:
    longest_delay_s: float
    """Recorded delays are cut to this. The long ones are a server starting."""
    pauses_s: Mapping[Beat, float]
    """From the last diagnostics of a beat to the next beat."""


_WORKING = _Pace(2.5, {Beat.HURRIED: 0.05, Beat.BURST: 0.15, Beat.STEP: 0.6, Beat.RESTART: 0.6, Beat.WAIT: 2})
# For the episodes that share a project, which must take turns.
_BRISK = _Pace(0.2, {Beat.HURRIED: 0.05, Beat.BURST: 0.05, Beat.STEP: 0.3, Beat.RESTART: 0.3, Beat.WAIT: 0.3})
_AT_ONCE = _Pace(0, dict.fromkeys(Beat, 0.05))


@dataclass(frozen=True)
class Hinted:
    fixes: list[Memory]
    """Their paths start with the name of the episode that taught them."""
    ids: dict[str, set[str]]
    """For each probe's path, the fixes that its hints name."""


def kept_fixes(sandbox: Sandbox, episode: Episode, trace: Trace) -> list[Memory]:
    desk = Desk(sandbox.project / episode.name, sandbox.environment)
    desk.prepare(episode)
    with _editor(sandbox, desk.folder, {}) as editor:
        _play(episode, trace, desk, editor, _WORKING)
    return _fixes(sandbox, desk.folder)


def hints(sandbox: Sandbox, episodes: Sequence[Episode], traces: Mapping[str, Trace]) -> Hinted:
    """Play the fixes in one project, each in a folder of its own, and then open the probes there."""
    root = sandbox.project / f"{episodes[0].language}-hints"
    root.mkdir()
    project = Desk(root, sandbox.environment)
    project.git("init", "--quiet", "--initial-branch=main")
    desks = {episode.name: Desk(root / episode.name, sandbox.environment) for episode in episodes}
    lessons = [episode for episode in episodes if episode.fixes]
    for episode in lessons:
        desks[episode.name].prepare(episode)
    published: dict[str, list[Message]] = {}
    with _editor(sandbox, root, published) as editor:
        for episode in lessons:
            _play(episode, traces[episode.name], desks[episode.name], editor, _BRISK)
            desks[episode.name].close_buffers()
        _settle(sandbox, root)
        for episode in episodes:
            if episode.probes:
                desks[episode.name].lay_out(episode)
                _play(episode, traces[episode.name], desks[episode.name], editor, _AT_ONCE)
        time.sleep(_HINT_WAIT_S)
        _settle(sandbox, root)
        ids = {
            f"{episode.name}/{probe.file}": {
                hint["data"]["id"] for hint in published.get(desks[episode.name].uri(probe.file), [])
            }
            for episode in episodes
            for probe in episode.probes
        }
    return Hinted(_fixes(sandbox, root), ids)


@contextmanager
def _editor(sandbox: Sandbox, root: Path, published: dict[str, list[Message]]) -> Iterator[Connection]:
    """Connects to a daemon that is up and idle, and leaves it idle."""
    _settle(sandbox, root)
    with closing(Connection([*SIDECAR, "lsp"], root, sandbox.environment, published.__setitem__)) as editor:
        yield editor
        # The answer shows that the daemon has read all that was sent before.
        editor.request("sidecar/recall", {"query": "fix", "limit": 1})
        _settle(sandbox, root)
    _settle(sandbox, root)


def _play(episode: Episode, trace: Trace, desk: Desk, editor: Connection, pace: _Pace) -> None:
    def notify(method: str, params: Message) -> None:
        # Only servers that ask for file events get them.
        if method.startswith("textDocument/"):
            editor.notify(method, params)

    desk.notify = notify
    for number, beat in enumerate(desk.play(episode.steps)):
        began = time.monotonic()
        for report in trace.reports:
            if report.beat == number:
                delay_s = min(report.delay_ms / 1000, pace.longest_delay_s)
                time.sleep(max(began + delay_s - time.monotonic(), 0))
                listed = [diagnostic.to_lsp(desk.folder) for diagnostic in report.diagnostics]
                editor.notify("sidecar/diagnostics", {"uri": desk.uri(report.file), "diagnostics": listed})
        time.sleep(pace.pauses_s[beat])


def _settle(sandbox: Sandbox, root: Path) -> None:
    deadline = time.monotonic() + _SETTLE_TIMEOUT_S
    request = {"project": str(root)}
    while not is_settled(status := msgspec.convert(sandbox.client.call("status", request), Status)):
        if time.monotonic() > deadline:
            raise PeerFailed(f"{root.name}: work is still pending: {status.work}")
        time.sleep(_POLL_S)


def _fixes(sandbox: Sandbox, root: Path) -> list[Memory]:
    listed = sandbox.client.call("lookup", {"project": str(root), "kind": "fix", "limit": 100})
    return msgspec.convert(listed["memories"], list[Memory])
