"""The prompts: a brief for each role, which a person picks from the host's menu."""

from collections.abc import Mapping

from mcp import types

from sidecar.mcp import tools
from sidecar.model import requests
from sidecar.model.decoding import decode
from sidecar.model.errors import InvalidInput
from sidecar.model.requests import Caller
from sidecar.recall.brief import ROLES
from sidecar.service.service import Service

_ANY_ROLE = "brief"
_TASK = types.PromptArgument(name="task", description="What you are about to do")
_ROLE = types.PromptArgument(name="role", description="A role of your own, such as security auditor")
_PROJECT = types.PromptArgument(name="project", description="Project folder, if not the workspace")

PROMPTS = [
    types.Prompt(
        name=_ANY_ROLE,
        description="What is remembered of this project, for any role",
        arguments=[_TASK, _ROLE, _PROJECT],
    ),
    *(
        types.Prompt(
            name=role,
            description=f"The {role}'s brief, which leads with these kinds: {', '.join(sorted(kinds))}",
            arguments=[_TASK, _PROJECT],
        )
        for role, kinds in ROLES.items()
    ),
]


async def get(service: Service, caller: Caller, name: str, arguments: Mapping[str, str]) -> str:
    if name != _ANY_ROLE and name not in ROLES:
        raise InvalidInput(f"unknown prompt {name[:60]!r}; use one of: {', '.join([_ANY_ROLE, *ROLES])}")
    request = decode({**arguments, **({"role": name} if name in ROLES else {})}, requests.Context)
    lines = [await tools.context(service, caller, request)]
    if request.role:
        lines.append(f"Act as this project's {request.role}, with that in mind.")
    return "\n".join([*lines, request.task] if request.task else lines)
