"""What `memory_coordinate` answers, as text."""

from collections import Counter
from datetime import datetime

from msgspec.structs import asdict

from sidecar.client.wrapper import wrap
from sidecar.model.coordination import USER, Board, Coordinate, Coordinated, KeyedCoordinate, Task
from sidecar.model.requests import Caller
from sidecar.model.text import plural, shorten
from sidecar.model.times import age
from sidecar.recall.coordination import lease_section, signal_line, signal_section, time_left
from sidecar.recall.render import escape, full_text
from sidecar.service.service import Service

_MOST_LINES = 20
_EARLIER_SIGNALS = 5


async def coordinate(service: Service, caller: Caller, request: Coordinate) -> str:
    keyed = KeyedCoordinate(**asdict(request), key=caller.call_id)
    done, now = await service.coordination.coordinate(caller, keyed), service.now()
    outcome, lines = _told(request, done, now)
    lines += signal_section(done.signals, now)
    sentences = " ".join(filter(None, [outcome, *map(escape, done.notices), f"You are {done.name}."]))
    return "\n".join([sentences, wrap(lines)]) if lines else sentences


def _told(request: Coordinate, done: Coordinated, now: datetime) -> tuple[str, list[str]]:
    """What happened, and the lines that hold others' words."""
    if not done.ok:
        outcome = "Not done: wait, work on something else, or signal the holder." if done.leases else ""
        return outcome, lease_section("Leased by others", done.leases, _MOST_LINES, now)
    if done.board:
        return "", _board_lines(done.board, done, now)
    if done.sent:
        when = "in the viewer or `sidecar agents`" if done.sent.to == USER else "with the next hook or call"
        return f"Sent to {done.sent.to}, to be seen {when}.", []
    if done.task and done.leases:
        term = f"for {time_left(done.leases[0], now)}, renewed while you work"
        outcome = f"Claimed {done.task.id} {term}. Close it when it is done, or release it."
        return outcome, [full_text(done.task, now)]
    if done.task:
        return f"{'Added' if request.action == 'add' else 'Closed'} {done.task.id}.", []
    if request.action == "release":
        return f"Released {plural(len(done.leases), 'lease')}.", []
    if not done.leases:
        return "You hold nothing to renew; give `files` to lease.", []
    return "Release what you no longer need.", lease_section("You hold", done.leases, _MOST_LINES, now)


def _board_lines(board: Board, done: Coordinated, now: datetime) -> list[str]:
    others = [agent for agent in board.agents if done.name not in (agent.name, *agent.aliases)]
    lines = ["## Other agents"] if others else ["No other agent has been seen here."]
    for agent in sorted(others, key=lambda agent: agent.seen, reverse=True)[:_MOST_LINES]:
        names = " or ".join([agent.name, *agent.aliases[-3:]])
        lines.append(escape(f"- {names} (in {agent.folder}, seen {age(agent.seen, now)})"))
    lines += lease_section("Leases", [lease for lease in board.leases if lease.file], _MOST_LINES, now)
    if board.tasks:
        counts = Counter(task.status for task in board.tasks)
        lines.append(f"## Tasks: {', '.join(f'{count:,} {status}' for status, count in counts.items())}")
        shown = sorted(board.tasks, key=lambda task: ("claimed", "ready", "waiting").index(task.status))
        lines += [*map(_task_line, shown[:_MOST_LINES]), *board.problems]
    # Its answer may have been lost, or its context compacted.
    if heard := [signal for signal in board.signals if done.name in signal.heard_by]:
        lines += ["## Earlier signals", *(signal_line(signal, now) for signal in heard[-_EARLIER_SIGNALS:])]
    return lines


def _task_line(task: Task) -> str:
    standing = {
        "claimed": f"claimed by {task.holder}",
        "waiting": f"waits for {shorten(', '.join(task.awaits), 50)}",
    }
    return escape(f"- {task.id} ({standing.get(task.status, task.status)}) {task.title}")
