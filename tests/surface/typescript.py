"""The TypeScript package's part of the surface, read from its source so that it needs no Node."""

import tree_sitter_typescript
from tree_sitter import Language, Parser

from tests.sdk.typescript_api import PACKAGE
from tests.surface.terms import requiring


def parts():
    parser = Parser(Language(tree_sitter_typescript.language_typescript()))
    trees = {path.name: parser.parse(path.read_bytes()).root_node for path in PACKAGE.glob("src/**/*.ts")}
    exported = {
        _field(specifier, "alias") or _field(specifier, "name")
        for statement in trees["index.ts"].named_children
        for clause in _children(statement, "export_clause")
        for specifier in _children(clause, "export_specifier")
    }
    for tree in trees.values():
        for statement in _children(tree, "export_statement"):
            node = statement.child_by_field_name("declaration")
            word = node and _field(node, "name")
            if word in exported or (word or "").endswith("Request"):
                yield from _declaration(f"typescript {word}", node)


def _declaration(name, node):
    body = node.child_by_field_name("body")
    if node.type == "function_declaration":
        yield from _function(name, node)
    elif node.type == "type_alias_declaration":
        yield name, {"enum": sorted(_options(node.child_by_field_name("value")))}
    elif node.type == "class_declaration":
        yield name, {}
        for method in _children(body, "method_definition"):
            if not (word := _field(method, "name")).startswith("#"):
                yield from _function(f"{name}.{word}", method)
    else:
        is_sent = name.endswith(("Request", "Options", "Step"))
        fields = {_field(field, "name"): field for field in _children(body, "property_signature")}
        required = [word for word, field in fields.items() if is_sent and not _children(field, "?")]
        yield name, requiring(required)
        yield from ((f"{name} {word}", _type(field) if is_sent else {}) for word, field in fields.items())
        for clause in _children(node, "extends_type_clause"):
            yield f"{name} {clause.text.decode()}", {}


def _function(name, node):
    listed = node.child_by_field_name("parameters")
    parameters = {
        f"argument {place}": one
        for place, one in enumerate(_children(listed, "required_parameter", "optional_parameter"), 1)
    }
    required = [word for word, one in parameters.items() if one.type[0] == "r" and not _field(one, "value")]
    yield name, requiring(required)
    yield from ((f"{name} {word}", _type(one)) for word, one in parameters.items())


def _type(node):
    return {"type": sorted(_options(node.child_by_field_name("type").named_children[0]))}


def _options(node):
    if node.type == "union_type":
        return [option for child in node.named_children for option in _options(child)]
    return [node.text.decode().replace('"', "'")]


def _children(node, *types):
    return [child for child in node.children if child.type in types]


def _field(node, name):
    child = node.child_by_field_name(name)
    return child and child.text.decode()
