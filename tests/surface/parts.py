"""The public surface, read from the code that serves it."""

import enum
import inspect
import re
import typing
from functools import cache
from types import UnionType
from unittest.mock import Mock

import click
import msgspec

from sidecar import sdk
from sidecar.cli.app import app
from sidecar.client.hooks.agents import NAMES
from sidecar.connect import hooks
from sidecar.connect.places import PLUGINS, Places
from sidecar.connect.tools import table
from sidecar.lsp import server as lsp
from sidecar.lsp.connection import Connection
from sidecar.lsp.features import Features
from sidecar.mcp.prompts import PROMPTS
from sidecar.mcp.resources import RESOURCES, TEMPLATES
from sidecar.mcp.tools import describe_tools
from sidecar.model.settings import Settings
from sidecar.web.openapi import document
from tests.surface import typescript
from tests.surface.terms import of_schema, requiring

_NUMBERS = {click.types.IntParamType: ["integer"], click.types.FloatParamType: ["integer", "number"]}


@cache
def surface():
    readers = (commands, mcp, http, language_server, settings, agents, python, typescript.parts)
    return {name: terms for read in readers for name, terms in read()}


def commands(command=app, name="sidecar"):
    arguments = [parameter for parameter in command.params if isinstance(parameter, click.Argument)]
    named = {argument: [f"argument {place}"] for place, argument in enumerate(arguments, 1)}
    named |= {one: one.opts + one.secondary_opts for one in command.params if one not in named}
    required = [spellings[0] for parameter, spellings in named.items() if parameter.required]
    if isinstance(command, click.Group) and not command.invoke_without_command:
        required.append("command")
    yield name, requiring(required)
    for parameter, spellings in named.items():
        for spelling in spellings:
            yield f"{name} {spelling}", _terms_of(parameter)
    for word, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{name} {word}")


def _terms_of(parameter):
    if getattr(parameter, "is_flag", False):
        return {"type": ["flag"]}
    kind = parameter.type
    numbers = [types for cls, types in _NUMBERS.items() if isinstance(kind, cls)]
    terms = {
        "type": numbers[0] if numbers else ["integer", "number", "string"],
        "enum": sorted(map(str, kind.choices)) if isinstance(kind, click.Choice) else None,
        "minimum": getattr(kind, "min", None),
        "maximum": getattr(kind, "max", None),
        "maxItems": None if parameter.multiple or parameter.nargs < 0 else parameter.nargs,
    }
    return {term: value for term, value in terms.items() if value is not None}


def mcp():
    for tool in describe_tools():
        yield from of_schema(f"mcp tool {tool.name}", tool.input_schema)
    for uri in [*(one.uri for one in RESOURCES), *(one.uri_template for one in TEMPLATES)]:
        yield f"mcp resource {uri}", {}
    for prompt in PROMPTS:
        name = f"mcp prompt {prompt.name}"
        yield name, requiring(argument.name for argument in prompt.arguments if argument.required)
        yield from ((f"{name} {argument.name}", {}) for argument in prompt.arguments)


def http():
    root = document()
    for path, methods in root["paths"].items():
        for method, operation in methods.items():
            name, parameters = f"http {method.upper()} {path}", operation.get("parameters", [])
            body = operation.get("requestBody", {})
            required = [one["name"] for one in parameters if one["required"]]
            yield name, requiring(required + ["body"] * body.get("required", False))
            for one in parameters:
                yield from of_schema(f"{name} {one['in']} {one['name']}", one["schema"], root)
            if body:
                yield from of_schema(f"{name} body", body["content"]["application/json"]["schema"], root)
    for name, schema in root["components"]["schemas"].items():
        yield from ((f"http type {name} {field}", {}) for field in schema.get("properties", {}))


def language_server():
    connection = Connection(lsp.Server(), Mock(), Mock(), Mock())
    features = Features(connection)
    features.register()
    lsp._Session(connection, features, Mock()).register()
    registered = connection.server.protocol.fm
    yield from ((f"lsp command {name}", {}) for name in registered.commands)
    for method in registered.features:
        schema = msgspec.json.schema(lsp.REQUESTS[method][0]) if method in lsp.REQUESTS else {}
        yield from of_schema(f"lsp method {method}", schema)


def settings():
    return of_schema("settings", msgspec.json.schema(Settings))


def agents():
    """Entries and plugins stay in other tools' settings after an upgrade, and go on sending these."""
    yield from ((f"connect {name}", {}) for name in table(Places.of_this_user()))
    plugins = {"opencode": PLUGINS / "opencode.js", "openclaw": PLUGINS / "openclaw/index.js"}
    for agent in NAMES:
        if agent in plugins:
            told = re.findall(r"\btell\((.*)", plugins[agent].read_text("utf-8"))
            events = re.findall(r'"(\w+)"', " ".join(told))
        else:
            events = hooks.entries("copilot" if agent == "vscode" else agent, "")
        yield f"hook {agent}", {}
        yield from ((f"hook {agent} {event}", {}) for event in events)


def python():
    for word in sdk.__all__:
        name, value = f"python {word}", getattr(sdk, word)
        if not inspect.isclass(value):
            yield from _function(name, value)
        elif issubclass(value, enum.Enum):
            yield name, {"enum": sorted(value.__members__)}
        elif issubclass(value, Exception):
            yield from ((f"{name} is {base.__name__}", {}) for base in value.__mro__[1:-2])
        elif value is sdk.ConversationStep:  # The one struct that programs make.
            yield from _function(name, value)
        elif issubclass(value, msgspec.Struct):
            yield from ((f"{name} {field}", {}) for field in value.__struct_fields__)
        else:
            yield from _function(name, value)
            for method, function in inspect.getmembers(value, inspect.isfunction):
                if not method.startswith("_"):
                    yield from _function(f"{name}.{method}", function)


def _function(name, function):
    parameters = [one for one in inspect.signature(function).parameters.values() if one.name != "self"]
    yield name, requiring(one.name for one in parameters if one.default is one.empty)
    for place, one in enumerate(parameters, 1):
        types = {"type": sorted(_spelled(one.annotation).split(" | "))}
        yield f"{name} {one.name}", types | ({} if one.kind is one.KEYWORD_ONLY else {"position": place})


def _spelled(annotation):
    """The same on every Python."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Annotated:
        return _spelled(arguments[0])
    if origin in (typing.Union, UnionType):
        return " | ".join(map(_spelled, arguments))
    if origin is typing.Literal:
        return " | ".join(map(repr, arguments))
    if origin:
        return f"{origin.__name__}[{', '.join(map(_spelled, arguments))}]"
    return "any" if isinstance(annotation, typing.TypeVar) else getattr(annotation, "__name__", "...")
