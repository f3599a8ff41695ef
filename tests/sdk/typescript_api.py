"""Writes the TypeScript package's `api.ts` from the routes: `python -m tests.sdk.typescript_api`."""

import json
from pathlib import Path

from msgspec import inspect

from sidecar.client.hooks.agents import calls
from sidecar.client.wrapper import MIN_TOKENS
from sidecar.web.routes import ROUTES

PACKAGE = Path(__file__).parents[2] / "editor-clients" / "typescript"
FILE = PACKAGE / "src" / "api.ts"
OPERATIONS = [
    *("record", "recall", "fetch", "list", "lookup", "update"),
    *("forget", "context", "brief", "capture", "status"),
]
HEADING = "// Written by `python -m tests.sdk.typescript_api`, from the daemon's own types.\n"
PLAIN = {
    inspect.StrType: "string",
    inspect.DateTimeType: "string",
    inspect.IntType: "number",
    inspect.FloatType: "number",
    inspect.BoolType: "boolean",
    inspect.NoneType: "null",
}


def source():
    declared = {}
    for route in (route for route in ROUTES if route.name in OPERATIONS):
        if route.name not in ("fetch", "status"):  # Their methods take no fields.
            declare(f"{route.name.title()}Request", inspect.type_info(route.request), declared, is_sent=True)
        spell(inspect.type_info(route.result), declared, is_sent=False)
    tools = [
        f"export const {name}: readonly string[] = [\n"
        + "".join(f'  "{tool}",\n' for tool in sorted(getattr(calls, name)))
        + "];\n"
        for name in ("SHELLS", "READERS", "EDITORS", "WRITERS")
    ]
    budget = f"export const MIN_BUDGET = {MIN_TOKENS};\n"
    return "\n".join([HEADING, *(declared[name] for name in sorted(declared)), *tools, budget])


def declare(name, struct, declared, is_sent):
    declared[name] = ""
    may_lack = is_sent or struct.cls.__struct_config__.omit_defaults
    lines = []
    for field in struct.fields:
        if is_sent and field.name == "project":
            continue
        options = getattr(field.type, "types", [field.type])
        notes = [option.extra_json_schema for option in options if isinstance(option, inspect.Metadata)]
        lines += [f"  /** {note['description']} */\n" for note in notes if note]
        optional = "?" if may_lack and not field.required else ""
        absent = " | undefined" if optional and is_sent else ""
        lines.append(f"  {field.name}{optional}: {spell(field.type, declared, is_sent)}{absent};\n")
    declared[name] = f"export interface {name} {{\n{''.join(lines)}}}\n"


def spell(kind, declared, is_sent):
    def inner(part):
        return spell(part, declared, is_sent)

    match kind:
        case inspect.Metadata():
            return inner(kind.type)
        case inspect.UnionType():
            return " | ".join(map(inner, kind.types))
        case inspect.LiteralType():
            return " | ".join(map(json.dumps, kind.values))
        case inspect.ListType() | inspect.VarTupleType():
            return f"{'readonly ' * is_sent}{inner(kind.item_type)}[]"
        case inspect.DictType():
            record = f"Record<{inner(kind.key_type)}, {inner(kind.value_type)}>"
            return f"Partial<{record}>" if isinstance(kind.key_type, inspect.EnumType) else record
        case inspect.EnumType():
            members = "".join(f'\n  | "{member.value}"' for member in kind.cls)
            declared[kind.cls.__name__] = f"export type {kind.cls.__name__} ={members};\n"
            return kind.cls.__name__
        case inspect.StructType():
            if kind.cls.__name__ not in declared:
                declare(kind.cls.__name__, kind, declared, is_sent)
            return kind.cls.__name__
    return PLAIN[type(kind)]


if __name__ == "__main__":
    FILE.write_text(source(), "utf-8")
