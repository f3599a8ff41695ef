"""Other tools' settings files as people really keep them, by hand and generated."""

import json
from pathlib import Path

import yaml
from hypothesis import strategies as st

from sidecar.connect.launcher import Launcher
from sidecar.connect.places import Places
from sidecar.connect.tools import table

TOOLS = table(Places(Path("~"), {}, "linux"))
LAUNCHER = Launcher(("/opt/Zoë's tools/sidecar",), "/data/my memory")


SAMPLES = [
    ("zed", '// Mine\n{\n\t"theme": "x", // dark\n\t"context_servers": {\n\t\t"a": {"url": "//x"},\n\t},\n}'),
    ("gemini", '{"hooks":{"AfterTool":[{"hooks":[{"command":"lint"}]}]},"mcpServers":{"a":{"n":1.50}}}'),
    ("claude-code", '{\n    "projects": {"/caf\\u00e9": {}} /* é */\n}\n\n'),
    (
        "openclaw",
        "{\n  // Mine\n  agents: {name: 'a \"b\"', size: +.5},\n  plugins: {entries: {x: {},},},\n}\n",
    ),
    (
        "codex",
        '# Mine\nnote = """\n[mcp_servers.sidecar]\n"""\n[mcp_servers.a]\nx = 1\n[b]\n[mcp_servers.c]\ny=2',
    ),
    ("codex", 'mcp_servers = {a = {command = "x"}} # Inline\n'),
    ("codex", 'mcp_servers.a.command = "x"\n\n\n'),
    ("codex", "[mcp_servers]\n"),
    ("kiro", '// Old line ends\r{\r  "a": 1\r}\r'),
    (
        "goose",
        "# Mine\nextensions:\n    a: &a\n        text: |\n            x\n\n    b: *a  # Same\nmodel: m",
    ),
    ("goose", "extensions: {a: {enabled: yes}}  # Flow\n"),
    (
        "continue",
        "---\nname: n\nversion: 1\nschema: v1\nmcpServers:\n  - name: a\n    args: [1]\n# End\n...\n",
    ),
]
# Without the original, nothing says that these were there before.
EMPTY_SAMPLES = [
    ("cursor", ""),
    ("cursor", "{ }"),
    ("zed", "// Only a comment"),
    ("gemini", '{\n  "mcpServers": { },\n  "hooks": {"AfterTool": []}\n}\n'),
    ("goose", "extensions:  # None yet\nmodel: m\n"),
    ("goose", "extensions: {}\n"),
    ("continue", "name: n\nmcpServers: []\n"),
]
OWN_ENTRY_SAMPLES = [
    ("cursor", '{"mcpServers": {"sidecar": { "command":"sidecar", /* Mine */ "args":["mcp"] }, "b": {}}}'),
    ("cursor", '{"mcpServers": {"sidecar": {"command": "/my/own/sidecar", "args": ["mcp"]}}}'),
    ("cursor", '{"mcpServers": {"sidecar": {"url": "http://localhost"}}}'),
    ("codex", "[mcp_servers.sidecar] # Mine\ncommand='other'\n\n[mcp_servers.sidecar.env]\nA='1'\n\n[b]\n"),
    ("goose", "extensions:\n  sidecar:\n    cmd: 'other'  # Mine\n    args: []\n  b: 1\n"),
    ("continue", "name: n\nversion: 1\nschema: v1\nmcpServers:\n- {name: sidecar, command: x}\n- name: b\n"),
]


def saved_on_windows(text):
    return text.replace("\n", "\r\n").encode("utf-8-sig")


def edits_of(name):
    edits = TOOLS[name].edits(None)
    return [edit for edit in edits if edit.path == edits[0].path]


def added(edits, content):
    for edit in edits:
        content = edit.add(content, LAUNCHER)
    assert edits[0].launchers(content) == [LAUNCHER]
    return content


def removed(edits, content, before):
    for edit in reversed(edits):
        content = edit.remove(content, before)
    return content


GAPS = st.sampled_from(
    ["", "", " ", "\n", "\n  ", "\n\t", " \n\n    ", ' // , } "\n', "/* ] , */", " /*\n*/ "]
)
NAMES = st.sampled_from(["a", "é", "b.c", "x y", "mcp", "sidecar-2"])
VALUES = st.recursive(
    st.sampled_from([1, 2.5, True, "", "a # b", "}, // [x]", "two\nlines", "é"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=2),
    max_leaves=3,
)
TABLES = st.dictionaries(NAMES, VALUES, min_size=1, max_size=2)


@st.composite
def jsonc(draw, value):
    if isinstance(value, dict):
        items = [
            f"{json.dumps(key)}{draw(GAPS)}:{draw(GAPS)}{draw(jsonc(item))}" for key, item in value.items()
        ]
    elif isinstance(value, list):
        items = [draw(jsonc(item)) for item in value]
    else:
        return json.dumps(value, ensure_ascii=False)
    body = ",".join(f"{draw(GAPS)}{item}{draw(GAPS)}" for item in items)
    body += ("," if items and draw(st.booleans()) else "") + draw(GAPS)
    return f"{{{body}}}" if isinstance(value, dict) else f"[{body}]"


def settings_with(optional):
    return st.tuples(TABLES, st.fixed_dictionaries({}, optional=optional)).flatmap(
        lambda pair: st.permutations([*pair[0].items(), *pair[1].items()]).map(dict)
    )


HOOKS = st.just({"AfterTool": [{"hooks": [{"command": "lint"}]}]})
JSON_FILES = settings_with({"mcpServers": TABLES, "hooks": HOOKS}).flatmap(jsonc)
TOML_FILES = settings_with({"mcp_servers": st.dictionaries(NAMES, TABLES, min_size=1, max_size=2)}).map(
    edits_of("codex")[0].format(Path(), b"").spell
)
YAML_STYLES = st.fixed_dictionaries(
    {"indent": st.integers(2, 5), "default_flow_style": st.sampled_from([True, False, None])}
)
GOOSE_FILES, CONTINUE_FILES = (
    st.builds(lambda value, style: yaml.safe_dump(value, sort_keys=False, **style), values, YAML_STYLES)
    for values in (
        settings_with({"extensions": TABLES}),
        settings_with({"mcpServers": st.lists(TABLES, min_size=1, max_size=2)}).map(
            lambda value: {"name": "n", "version": 1, "schema": "v1"} | value
        ),
    )
)
