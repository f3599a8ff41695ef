"""What a surface promises, and whether another keeps those promises.

A surface maps the name of each part to its terms, which bound what the part accepts. A term that is absent is
no bound. Most are JSON Schema's. `position` is an argument's place in a call.
"""

import json
from pathlib import Path

SNAPSHOT = Path(__file__).with_name("snapshot.txt")
_LOWER = ("minimum", "exclusiveMinimum", "minLength", "minItems")
_UPPER = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")


def breaks(promised, surface):
    """What would no longer work, by the name of each part."""
    found = {}
    for name, old in promised.items():
        if name not in surface:
            found[name] = "it is gone"
        elif narrowed := [
            term for term, new in surface[name].items() if not _keeps(term, old.get(term), new)
        ]:
            found[name] = "; ".join(
                f"{term} was {old.get(term, 'unset')}, and is {surface[name][term]}" for term in narrowed
            )
        elif "position" in old and "position" not in surface[name]:
            found[name] = "it can no longer be given by position"
    return found


def _keeps(term, old, new):
    if old is None:
        return term == "position"
    if term in ("type", "enum"):
        return set(old) <= set(new)
    if term == "required":
        return set(new) <= set(old)
    return new <= old if term in _LOWER else new >= old if term in _UPPER else new == old


def extend(surface, path=SNAPSHOT):
    """Write down what is new or wider. A promise that is broken stays as it was, and is returned."""
    promised = read(path) if path.exists() else {}
    broken = breaks(promised, surface)
    parts = surface | {name: promised[name] for name in broken}
    lines = (f"{name}\t{json.dumps(parts[name], sort_keys=True)}" if parts[name] else name for name in parts)
    path.write_text("\n".join(sorted(lines)) + "\n", "utf-8")
    return broken


def read(path=SNAPSHOT):
    lines = (line.partition("\t") for line in path.read_text("utf-8").splitlines())
    return {name: json.loads(terms or "{}") for name, _, terms in lines}


def of_schema(name, schema, root=None):
    """The parts of a value that a JSON Schema describes."""
    root = root or schema
    options = [_resolved(option, root) for option in schema.get("anyOf", [schema])]
    types = {kind for option in options for kind in _types(option)}
    terms = {"type": sorted(types | {"integer"} if "number" in types else types)} if types else {}
    for option in options:
        terms |= {term: option[term] for term in (*_LOWER, *_UPPER, "pattern") if term in option}
        terms |= {term: sorted(option[term]) for term in ("enum", "required") if option.get(term)}
        for field, inner in option.get("properties", {}).items():
            yield from of_schema(f"{name} {field}", inner, root)
        if option.get("items"):
            yield from of_schema(f"{name}[]", option["items"], root)
    yield name, terms


def requiring(names):
    return {"required": names} if (names := sorted(names)) else {}


def _resolved(schema, root):
    if "$ref" in schema:
        for key in schema["$ref"].split("/")[1:]:
            root = root[key]
        return root
    return schema


def _types(schema):
    if "type" in schema:
        return [schema["type"]] if isinstance(schema["type"], str) else schema["type"]
    return ["string"] if "enum" in schema else []
