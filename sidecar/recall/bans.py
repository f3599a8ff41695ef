"""The commands that the user's rules forbid outright, in the form that `client/hooks/breaches.py` reads."""

from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct

from sidecar.client.hooks.breaches import covers, without_runner
from sidecar.recall.rules.clauses import Clause, Stance, clauses_in
from sidecar.recall.rules.commands import Words
from sidecar.recall.rules.programs import RUNNERS, trade_of

_MAX_CLAUSES = 100  # Of one rule, since each is compared with every other.


class _Rule(Struct, frozen=True):
    bans: list[Words]
    allowed: list[Words]


def bans_in(rules: Sequence[str]) -> list[list[list[str]]]:
    """For each rule, oldest first, those of its bans that no later rule has lifted."""
    bans = []
    allowed_since: set[Words] = set()
    for rule in map(_read, reversed(rules)):
        lifted = (_after(ban, rule, sorted(allowed_since)) for ban in rule.bans)
        bans.append([list(ban) for ban in lifted if ban])
        allowed_since.update(rule.allowed)
    return bans[::-1]


@lru_cache(maxsize=4096)
def _read(text: str) -> _Rule:
    clauses = clauses_in(text)[:_MAX_CLAUSES]
    allowing = [clause for clause in clauses if clause.stance is not Stance.FORBIDS]
    allowed = list(dict.fromkeys(command for clause in allowing for command in clause.commands))
    bans = (
        _beside(command, allowed, is_literal=clause.is_literal)
        for clause in clauses
        if not clause.case
        for command in _forbidden_by(clause)
        if not _is_local_choice(command, allowing)
    )
    prescribed = [
        each for clause in allowing if clause.stance is not Stance.DESCRIBES for each in clause.commands
    ]
    return _Rule([ban for ban in dict.fromkeys(bans) if ban], prescribed)


def _forbidden_by(clause: Clause) -> list[Words]:
    if clause.stance is Stance.FORBIDS:
        return clause.commands
    trade = trade_of(clause.commands[0][0])
    if clause.stance is Stance.REQUIRES and trade.is_exclusive and len(clause.commands[0]) == 1:
        return [(rival,) for rival in trade.programs if (rival,) not in clause.commands]
    return []


def _is_local_choice(command: Words, allowing: list[Clause]) -> bool:
    """In "Use yarn in the docs. Never npm", the second is about the docs too."""
    rivals = [(program,) for program in trade_of(command[0]).programs]
    choices = [clause for clause in allowing if clause.commands[0] in rivals]
    return bool(choices) and all(clause.case for clause in choices)


def _beside(command: Words, allowed: list[Words], *, is_literal: bool) -> Words:
    """A ban on the command that spares what the same rule asks for."""
    program = command[0]
    if program == "*":
        # A letter means something else to each program.
        owner = next((other for other in allowed if other[0] != "*"), None)
        if owner:
            command = (*(word for word in owner[:2] if word[:1] != "-"), *command[1:])
        elif not command[1].startswith("--"):
            return ()
    inner = tuple(without_runner(command))
    ban = inner if len(inner) > 1 else command
    is_package_manager = trade_of(program).is_exclusive
    goes_through_runner = any(other[0] in RUNNERS and len(other) <= 2 for other in allowed)
    if command[0] not in ("*", "sudo", "git") and (
        ((is_literal or goes_through_runner) and not is_package_manager)
        or any(covers(ban, other) and other[0] != program for other in allowed)
    ):
        ban = (f"={program}", *command[1:])
    return _sparing(ban, allowed)


def _after(ban: Words, rule: _Rule, allowed_since: list[Words]) -> Words:
    # Going back to npm ends "pnpm add, not npm install", but not "never npm publish".
    was_a_choice = any(other[0] != ban[0] for other in rule.allowed)
    return () if was_a_choice and ban[:1] in allowed_since else _sparing(ban, allowed_since)


def _sparing(ban: Words, allowed: list[Words]) -> Words:
    """Nothing, if the whole of it is allowed."""
    for command in allowed:
        if command[0] == "*" and set(command[1:]) <= set(ban):
            return ()
        if covers(ban, command):
            further = [word for word in command[1:] if word not in ban]
            if not further or len(command) <= sum(word[:1] != "!" for word in ban):
                return ()
            ban = (*ban, f"!{further[-1] if further[0] == 'run' else further[0]}")
    return ban
