"""What an agent has read in its instruction files is not told to it again."""

import json
from pathlib import Path

import pytest
from msgspec.structs import replace

from sidecar.client.hooks.offline import answer_alone
from sidecar.client.instructions.files import loaded_by
from sidecar.client.instructions.points import Instructions, wording_of
from sidecar.model import requests
from tests.talk import Talk

pytestmark = pytest.mark.anyio

RULE = "Always use pnpm, never npm."


def brief_without_the_daemon(home, repo, agent):
    step = {"type": "start", "agent": agent, "folder": str(repo.path), "hears": True, "id": "0", "time": 1}
    return answer_alone(home, step, should_start=False)["context"]


def says(file, memory, origin=None):
    return Instructions([("/shop/CLAUDE.md", file)]).say(wording_of(memory, origin))


@pytest.mark.parametrize(
    ("file", "memory"),
    [
        ("# Shop\n\n- **Always** use `pnpm`, never `npm`\n", RULE),
        ("Use pnpm instead of npm.", RULE),
        ("1. Don't use npm; use pnpm.", RULE),
        ("We ship on Fridays. Please use pnpm,\nnot npm. Ask if unsure.", RULE),
        ("- **Package manager**: use pnpm, not npm (the lockfile is pnpm's)", RULE),
        ("IMPORTANT: never push to main because it deploys.", "Do not push to main."),
        (RULE, "Never use npm in this repo."),
        ("## Don't\n\n- Edit generated files", "Never edit generated files."),
        ("- Run the linter first.\n- Keep commits small.", "Keep commits small. Run the linter first."),
        ("- 提交信息用中文。", "提交信息用中文"),
    ],
)
def test_the_same_point_in_nearly_the_same_words_is_said(file, memory):
    assert says(file, memory)


@pytest.mark.parametrize(
    ("file", "memory"),
    [
        ("Always use npm, never pnpm.", RULE),
        ("Always use pnpm.", RULE),
        (RULE, "Always use pnpm, never npm. Pass --frozen-lockfile in CI."),
        (RULE, "Always use pnpm, never npm, because npm breaks the lockfile."),
        ("Never squash commits.", "Always squash commits."),
        ("The API listens on port 8080.", "The API listens on port 8081."),
        ("Delete branches with `git branch -d`.", "Delete branches with `git branch -D`."),
        ("Write it in C++.", "Write it in C#."),
        ("In the docs, indent with tabs.", "Indent with tabs."),
        ("Indent with tabs (except YAML).", "Indent with tabs."),
        ("Indent with tabs; unless it is YAML.", "Indent with tabs."),
        ("## When testing\n- Mock the clock.", "Mock the clock."),
        ("## Don't\n- Edit generated files", "Edit generated files."),
        ("Things to avoid:\n\n- Edit generated files", "Edit generated files."),
        ("- Never:\n  - Edit generated files", "Edit generated files."),
        ("Bad: edit generated files", "Edit generated files."),
        ("Do not always rebase.", "Never rebase."),
        (f"<!-- {RULE} -->", RULE),
        (f"- ~~{RULE}~~", RULE),
        (f"```\n{RULE}\n```", RULE),
        ("## Tools\n- npm", "Use npm."),
    ],
)
def test_what_contradicts_or_adds_is_not_said(file, memory):
    assert not says(file, memory)


def test_what_was_imported_is_said_while_each_of_its_lines_is_there():
    file = "## When testing\n\n- Mock the\n  clock.\n- Run:\n\n```\nmake check\n$ make doc # build\n```\n"
    memory = "When testing: Mock the clock."
    assert says(file, memory, "CLAUDE.md")
    assert says(file, "Run:\n```sh\nmake check\n```", "CLAUDE.md")
    assert says(file, "build: `make doc`", "CLAUDE.md")
    assert not says(file.replace("Mock", "Never mock"), memory, "CLAUDE.md")


FILES = {
    "CLAUDE.md": "See @docs/style.md and @../outside.md, but not `@docs/quoted.md`.",
    "docs/style.md": "@../CLAUDE.md",
    "docs/quoted.md": "x",
    "../outside.md": "x",
    "CLAUDE.local.md": "x",
    ".claude/rules/all.md": "x",
    ".claude/rules/some.md": "---\npaths:\n  - src/**\n---\nx",
    "AGENTS.md": "x",
    "api/AGENTS.md": "x",
    "web/AGENTS.md": "x",
    "web/AGENTS.override.md": "x",
    "GEMINI.md": "x",
    ".cursor/rules/all.mdc": "\ufeff---\r\nalwaysApply: true\r\n---\r\nx",
    ".cursor/rules/some.mdc": "---\nglobs: *.ts\nalwaysApply: false\n---\nx",
    ".github/copilot-instructions.md": "x",
    ".github/instructions/all.instructions.md": '---\napplyTo: "**"\n---\nx',
    ".github/instructions/some.instructions.md": '---\napplyTo: "**/*.ts"\n---\nx',
    ".windsurf/rules/all.md": "---\ntrigger: always_on\n---\nx",
    ".windsurf/rules/some.md": "---\ntrigger: manual\n---\nx",
}


def test_each_agent_loads_its_own_files(repo, monkeypatch):
    for name, text in FILES.items():
        repo.write(name, text)
    slug = "".join(char if char.isalnum() else "-" for char in str(repo.path))
    memory = f"../claude/projects/{slug}/memory/MEMORY.md"
    repo.write(memory, "line\n" * 200 + "unread")
    repo.write("../claude/CLAUDE.md", "x")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(repo.path / "../claude"))

    def loaded(agent):
        found = loaded_by(agent, str(repo.path / "web"))
        assert "unread" not in str(found)
        return {Path(path).relative_to(repo.path).as_posix() for path, _ in found}

    assert loaded("claude-code") == {
        *("CLAUDE.md", "docs/style.md", "CLAUDE.local.md", ".claude/rules/all.md"),
        *("../claude/CLAUDE.md", memory),
    }
    assert loaded("codex") == {"AGENTS.md", "web/AGENTS.override.md"}
    assert loaded("opencode") == {"AGENTS.md", "web/AGENTS.md"}
    assert loaded("cursor") == {"AGENTS.md", ".cursor/rules/all.mdc"}
    assert loaded("windsurf") == {"AGENTS.md", ".windsurf/rules/all.md"}
    copilots = {"AGENTS.md", ".github/copilot-instructions.md", ".github/instructions/all.instructions.md"}
    assert loaded("vscode") == loaded("copilot") == copilots
    assert loaded("gemini") == {"GEMINI.md"}
    repo.write("web/.gemini/settings.json", json.dumps({"context": {"fileName": ["AGENTS.md"]}}))
    assert loaded("gemini") == {"AGENTS.md", "web/AGENTS.md"}
    assert loaded("terminal") == set()


async def test_only_the_agent_that_reads_the_file_is_spared_and_only_while_it_says_so(api, repo, home):
    await api.record(RULE, kind="preference")
    await api.record("A cron job empties the exports.", kind="risk", files=["exports.py"])
    repo.write("AGENTS.md", "- Use pnpm, not npm.\n- A cron job empties the exports.\n")

    async def briefs(agent):
        await api.settle()
        alone = brief_without_the_daemon(home, repo, agent)
        asked = await api.service.context(replace(api.caller, agent=agent), requests.Context(task="pnpm npm"))
        shown = await api.service.preview(api.caller, requests.Preview(agent=agent))
        return {
            RULE in text for text in (await Talk(api, agent=agent).start(), asked.text, shown.text, alone)
        }

    assert await briefs("gemini") == await briefs("") == {True}
    assert await briefs("codex") == {False}
    talk = Talk(api)
    assert await talk.say("Is it pnpm or npm here?") == await talk.touch("exports.py") == ""
    assert (await talk.answer("before_tool", command="npm install", can_refuse=True)).rules
    assert await api.found("pnpm")

    repo.write("AGENTS.md", "- Use npm, not pnpm.\n")
    assert await briefs("codex") == {True}


async def test_the_room_goes_to_other_memories(api, repo, home):
    older = {"text": "Invoices are numbered by year.", "kind": "fact", "time": "2020-01-01T00:00:00Z"}
    lines = [f"Service {name} has a queue of its own." for name in "abcdefghijkl"]
    await api.load([older, *({"text": line, "kind": "fact", "origin": "AGENTS.md"} for line in lines)])
    repo.write("AGENTS.md", "\n".join(f"- {line}" for line in lines))
    await api.settle()

    for agent, is_told in (("codex", True), ("gemini", False)):
        for brief in await Talk(api, agent=agent).start(), brief_without_the_daemon(home, repo, agent):
            assert ("Invoices" in brief, "queue" in brief) == (is_told, not is_told)
