"""Reading a call of `memory_coordinate`, whose schema is too short to keep a model to its words."""

import json
import re
from contextlib import suppress
from typing import Any

from sidecar.model.coordination import Coordinate
from sidecar.model.decoding import decode
from sidecar.model.errors import InvalidInput


def _meanings(**synonyms: str) -> dict[str, str]:
    return {synonym: word for word, others in synonyms.items() for synonym in others.split()}


_ACTIONS = _meanings(
    status="list agents leases tasks signals inbox list_agents list_leases list_tasks",
    lease="lock acquire reserve renew lease_file lease_files",
    release="unlock unclaim release_file release_files release_task",
    signal="send message notify broadcast send_signal",
    add="create add_task create_task",
    claim="next claim_next claim_task next_task",
    close="done complete finish close_task complete_task",
)
# Not `ttl` or `duration`, which may be in seconds.
_ARGUMENTS = _meanings(
    files="file path paths file_path file_paths",
    text="why reason message title description note",
    id="task_id",
    needs="after deps dependencies depends_on blocked_by",
    to="recipient",
    minutes="ttl_minutes duration_minutes",
    name="as agent_name holder",
)
_ADDED_BY_HOSTS = ("wait_for_previous",)


def read_call(arguments: dict[str, Any] | None) -> Coordinate:
    """An unknown argument is refused: without it, a release would be of everything, and a signal to all."""
    given = {_plain(name): value for name, value in (arguments or {}).items() if value not in (None, "", [])}
    if isinstance(action := given.get("action"), str):
        given["action"] = action = _ACTIONS.get(_plain(action), _plain(action))
    meanings = _ARGUMENTS | {"task": "text" if action == "add" else "id"}
    read: dict[str, Any] = {}
    for name, value in given.items():
        field = meanings.get(name, name)
        if field not in Coordinate.__struct_fields__ and name not in _ADDED_BY_HOSTS:
            known = ", ".join(sorted(Coordinate.__struct_fields__))
            raise InvalidInput(f"unknown argument {name[:40]!r}; use: {known}", name[:40])
        if field in read and field != "text":
            raise InvalidInput(f"`{field}` is given twice, once as `{name}`", field)
        read[field] = f"{read[field]}\n\n{value}" if field in read else value
    for field in ("files", "needs"):
        if isinstance(read.get(field), str):
            read[field] = _listed(read[field])
    if action == "claim" and "files" in read and "id" not in read:
        read["action"] = "lease"
    return decode(read, Coordinate)


def _plain(word: str) -> str:
    return re.sub(r"[- ]|(?<=[a-z])(?=[A-Z])", "_", word.strip()).lower()


def _listed(text: str) -> list[Any]:
    """A list that came as one string, in JSON or with commas."""
    with suppress(ValueError, RecursionError):
        if isinstance(items := json.loads(text), list):
            return items
    return [item.strip() for item in text.split(",")]
