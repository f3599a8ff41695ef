"""The symbols that a source file defines: by tree-sitter, or by indentation where there is no grammar."""

import re
from collections.abc import Iterator
from functools import cache, cached_property
from importlib import import_module
from pathlib import PurePosixPath
from typing import Self

from tree_sitter import Language, Node, Parser

from sidecar.client.redaction import redact_source

_MAX_PARSED_CHARS = 300_000
_MAX_DEPTH = 12
_GRAMMARS = {
    suffix: grammar
    for grammar, suffixes in {
        "c_sharp.language": "cs",
        "cpp.language": "c h cc cpp cxx hh hpp",
        "go.language": "go",
        "java.language": "java",
        "php.language_php": "php",
        "python.language": "py pyi",
        "ruby.language": "rb",
        "rust.language": "rs",
        "typescript.language_typescript": "ts mts cts",
        "typescript.language_tsx": "tsx js jsx mjs cjs",
    }.items()
    for suffix in suffixes.split()
}
_PROSE = frozenset({"md", "mdx", "rst", "txt", "adoc"})

# The grammars name their nodes much alike, so these serve them all.
_CALLABLE = re.compile(
    r"(?:generator_)?(?:function|method|constructor|singleton_method)(?:_(?:definition|declaration|item))?"
)
_CONTAINER = re.compile(
    r"(?:abstract_)?(?:class|interface|struct|enum|trait|impl|record|union|mod|module)(?:_(?:definition|declaration|item|specifier))?"
)
_VALUE = re.compile(
    r"variable_declarator|init_declarator|assignment|public_field_definition|property_declaration|const_element"
    r"|(?:const|static|type)_item|(?:const|var|type)_spec|type_alias_declaration|preproc_def|macro_definition"
)
_OPAQUE = re.compile(r"import|call|comment|string|arrow_function|function_expression|lambda")
_BINDING = re.compile(
    r"param|pattern|declarator|^for_|assignment$|^let_|^var_spec|range_clause|expression_list|arrow_function|catch"
)
_ANNOTATED = re.compile(r"param|assignment|variable_declarator|function|method_definition")
_DECLARING = frozenset(
    {
        "string_start",
        "string_end",
        "export",
        "const",
        "let",
        "var",
        "function",
        "def",
        "fn",
        "func",
        "=>",
        "->",
    }
)
_NOT_BOUND = frozenset({"value", "right", "type", "body", "return_type"})
_IS_NAME = re.compile(r"[\w$#]{1,100}[?!]?")
_DEFINITION = re.compile(
    r"(\s*)(?:\w+\s+){0,4}?(?:defp?|defmodule|func?|fn|function|sub|class|struct|enum|interface|protocol|trait|object"
    r"|message|model|table|type)\s+(?:\w+[.:])*(\w+)|(\s{0,2})(?:export\s+)?(?:const|let|val|var)\s+(\w+)|()(\w+)\s*\(\)\s*\{",
    re.IGNORECASE,
)
_REMARK = re.compile(r"^[ \t]*(?:#|//|--|;|/?\*).*", re.MULTILINE)
_TOKEN = re.compile(r"[\w$]+|[^\s\w'\"`,;:(){}\[\]\\]")
LOCAL = "_"


class Symbol:
    """A definition, or with no name a whole file. Lines are counted from zero."""

    def __init__(self, path: str, lines: range, code: Node | str) -> None:
        self.path = path
        """With the names around it, as in `Order.total`."""
        self.name = path.rpartition(".")[2]
        self.lines = lines
        self._code = code

    @property
    def is_callable(self) -> bool:
        if isinstance(self._code, str):
            return False
        value = self._code.child_by_field_name("value") or self._code
        return value.type == "arrow_function" or bool(_CALLABLE.match(value.type))

    @cached_property
    def tokens(self) -> list[str]:
        """What a formatter or a rename leaves: no comments, brackets, annotations or local names."""
        if isinstance(self._code, str):
            words = _TOKEN.findall(_REMARK.sub("", self._code))
            return [LOCAL if word == self.name else word for word in words]
        leaves = list(_leaves(self._code))
        local = {self.name} | {text for text, _, is_bound in leaves if is_bound}
        return [
            token
            for text, is_variable, _ in leaves
            for token in (
                [LOCAL] if text == self.name or (is_variable and text in local) else _TOKEN.findall(text)
            )
        ]


class Outline:
    def __init__(self, file: str, text: str) -> None:
        self.text = text
        self._suffix = PurePosixPath(file).suffix.lower().lstrip(".")

    @classmethod
    def redacted(cls, file: str, text: str) -> Self:
        """For whatever is stored. Even a hash of a short secret gives it away."""
        return cls(file, redact_source(text))

    @property
    def is_broken(self) -> bool:
        """Whether it fails to parse. A grammar can also lag behind its language."""
        return self._root is not None and self._root.has_error

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def whole(self) -> Symbol:
        code = (
            self.text.replace("*", "").replace("#", "") if self._suffix in _PROSE else self._root or self.text
        )
        return Symbol("", range(len(self.lines)), code)

    @cached_property
    def symbols(self) -> list[Symbol]:
        """Outer ones first. What a function defines inside itself is left out."""
        if self._root is not None:
            return list(_definitions(self._root, "", _MAX_DEPTH))
        return [] if self._suffix in _PROSE else list(_by_indentation(self.lines))

    def find(self, path: str) -> Symbol:
        """The symbol or, if there is none such, the whole file."""
        return next((symbol for symbol in self.symbols if symbol.path == path), None) or self.whole

    def enclosing(self, line: int) -> Symbol | None:
        return next((symbol for symbol in reversed(self.symbols) if line in symbol.lines), None)

    @cached_property
    def _root(self) -> Node | None:
        if self._suffix not in _GRAMMARS or len(self.text) > _MAX_PARSED_CHARS:
            return None
        return Parser(_language(_GRAMMARS[self._suffix])).parse(self.text.encode(errors="replace")).root_node


@cache
def _language(grammar: str) -> Language:
    module, _, function = grammar.partition(".")
    return Language(getattr(import_module(f"tree_sitter_{module}"), function)())


def _definitions(parent: Node, prefix: str, depth: int) -> Iterator[Symbol]:
    for node in parent.named_children:
        is_container = _CONTAINER.fullmatch(node.type) and node.child_by_field_name("body")
        is_leaf = _CALLABLE.fullmatch(node.type) or _VALUE.fullmatch(node.type)
        name = _name(node) if is_container or is_leaf else None
        if name:
            yield Symbol(prefix + name, range(node.start_point[0], node.end_point[0] + 1), node)
        if depth and not is_leaf and not _OPAQUE.search(node.type):
            yield from _definitions(node, f"{prefix}{name}." if name else prefix, depth - 1)


def _name(node: Node) -> str | None:
    while inner := next(filter(None, map(node.child_by_field_name, ("name", "declarator", "left"))), None):
        node = inner
    if node.type == "impl_item":
        node = node.child_by_field_name("type") or node
    text = _text(node)
    return text if _IS_NAME.fullmatch(text) else None


def _leaves(root: Node) -> Iterator[tuple[str, bool, bool]]:
    """Each leaf's text, whether it is a variable, and whether this is where the variable is bound."""
    stack: list[tuple[Node, str, str | None]] = [(root, "", None)]
    while stack:
        node, parent, field = stack.pop()
        kind = node.type
        is_remark = "comment" in kind or (kind == "string" and parent == "expression_statement")
        if (
            is_remark
            or kind in _DECLARING
            or (field in ("type", "return_type") and _ANNOTATED.search(parent))
        ):
            continue
        if children := [] if kind == "string_content" else node.children:
            stack += [
                (children[n], kind, node.field_name_for_child(n)) for n in reversed(range(len(children)))
            ]
        else:
            is_variable = field != "attribute" and kind.startswith(("identifier", "shorthand"))
            yield (
                _text(node),
                is_variable,
                is_variable and field not in _NOT_BOUND and bool(_BINDING.search(parent)),
            )


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _by_indentation(lines: list[str]) -> Iterator[Symbol]:
    for first, line in enumerate(lines):
        if match := _DEFINITION.match(line[:200]):
            indent, name = (group for group in match.groups() if group is not None)
            end = first + 1
            while end < len(lines) and _is_inside(lines[end], len(indent)):
                end += 1
            yield Symbol(name[:100], range(first, end), "\n".join(lines[first:end]))


def _is_inside(line: str, indent: int) -> bool:
    code = line.lstrip()
    return not code or len(line) - len(code) > indent or code.startswith((")", "{"))
