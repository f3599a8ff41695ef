"""Real agents, connected by `sidecar connect`. What sidecar told one is read from what its model was sent."""

import os
import sys
from dataclasses import replace
from functools import cache

import pytest

from sidecar.capture.checkout import find_checkout
from sidecar.capture.transcripts import find_transcripts
from sidecar.capture.transcripts.transcript import Transcript
from tests.agents.drivers import Codex, Gemini, OpenCode, require_program
from tests.agents.mock_model import Call, serving
from tests.helpers import wait_for

RULE = "Always use pnpm, never npm."


@pytest.fixture
def connect(install, repo, model, tmp_path):
    """Connects an agent to one install. Its `npm` only counts its runs, in a file."""
    npm = tmp_path / "bin/npm"
    npm.parent.mkdir()
    npm.write_text('#!/bin/sh\necho "$@" >> npm-runs\n')
    npm.chmod(0o755)
    path = os.pathsep.join([str(npm.parent), os.path.dirname(sys.executable), os.environ["PATH"]])
    installed = cache(lambda: install(SIDECAR_HOOK_SECONDS="20", PATH=path))  # A skipped test makes none.
    repo.commit("Start", {"report.py": "print(totl)\n", "notes.txt": "Nothing yet.\n"})

    def connected(driver):
        require_program(driver.name)
        agent = driver(installed(), mock)
        agent.sidecar.settle()
        return agent

    with serving() as mock:
        yield connected


def memories(agent, kind):
    return [memory for memory in agent.sidecar.memories() if memory["kind"] == kind]


@pytest.mark.parametrize(("told", "other"), [(Gemini, Codex), (Codex, OpenCode), (OpenCode, Gemini)])
def test_rule_told_to_one_reaches_another_and_turns_its_command_back_once(connect, repo, told, other):
    first, second = connect(told), connect(other)
    first.converse(RULE, "Understood.")

    install = second.run("npm install")
    opening, refused, repeated = second.converse(
        "Get the project going", install, install, "It is installed."
    )
    assert 0 < opening.count(RULE) < refused.count(RULE) == repeated.count(RULE)
    assert (repo.path / "npm-runs").read_text() == "install\n"
    assert [memory["text"] for memory in memories(second, "preference")] == [RULE]


@pytest.mark.parametrize("driver", [Gemini, Codex, OpenCode])
def test_fix_is_learned_and_memories_arrive_with_a_prompt_a_file_and_a_failure(connect, repo, driver):
    agent = connect(driver)
    check = agent.run("python report.py")
    mend = agent.edit("report.py", "print(totl)", "print(6 * 7)")
    agent.converse("Make the report run", check, mend, check, "The report prints its total now.")
    (fix,) = wait_for(lambda: memories(agent, "fix"))
    assert "totl" in str(fix)
    assert "6 * 7" in str(fix)
    (summary,) = wait_for(lambda: memories(agent, "session"))
    for part in ("Make the report run", "report.py", "prints its total"):
        assert part in str(summary)

    # In so small a store, a brief of the usual size would tell everything at the start.
    agent.sidecar.configure("[recall]\nbudget_tokens = 100\n")
    agent.sidecar.call("record", text="The staging database listens on port 5544.", kind="fact")
    agent.sidecar.call("record", text="A cron job empties this.", kind="risk", files=["notes.txt"])
    repo.write("invoice.py", "print(totl)\n")
    script = agent.read("notes.txt"), agent.run("python invoice.py"), "It fails."
    requests = agent.converse("Which port does the staging database listen on?", *script)
    arrivals = [
        [words in request for request in requests].index(True) for words in ("5544", "A cron job", "6 * 7")
    ]
    assert arrivals == [0, 1, 2]


@pytest.mark.parametrize("driver", [Gemini, Codex])
def test_transcript_teaches_another_install_what_the_hooks_taught_and_adds_nothing_here(
    connect, install, repo, driver
):
    agent = connect(driver)
    repo.write(f"{'GEMINI' if driver is Gemini else 'AGENTS'}.md", "Always indent with tabs, never spaces.\n")
    check = agent.run("python report.py")
    mend = agent.edit("report.py", "print(totl)", "print(6 * 7)")
    agent.converse(f"Make the report run. {RULE}", check, mend, check, "The report prints its total now.")
    [path] = find_transcripts(repo.path)
    [replay] = Transcript(path).replays(find_checkout(repo.path), dry_run=False)

    assert agent.sidecar.call("replay", steps=replay.steps)["known"] == 1
    other = install("other")
    assert other.call("replay", steps=replay.steps)["memories"] == 3
    for kind in ("preference", "fix", "session"):
        [heard], [read] = memories(agent, kind), other.memories(kind=kind)
        assert (read["title"], read["session"], read["files"]) == (
            heard["title"],
            heard["session"],
            heard["files"],
        )
    assert "+print(6 * 7)" in other.memories(kind="fix")[0]["text"]


@pytest.mark.parametrize(
    ("driver", "file"), [(Gemini, "GEMINI.md"), (Codex, "AGENTS.md"), (OpenCode, "AGENTS.md")]
)
def test_rule_in_the_instruction_file_is_sent_once(connect, repo, driver, file):
    agent = connect(driver)
    agent.sidecar.call("record", text=RULE, kind="preference")
    agent.sidecar.call("record", text="Staging listens on port 5544.", kind="fact")
    repo.write(file, f"- {RULE}\n")
    opening, asked = agent.converse("Hello", agent.ask("memory_context"), "Done.")
    assert (opening.count(RULE), asked.count(RULE)) == (1, 1)
    assert 0 < opening.count("5544") < asked.count("5544")


@pytest.mark.parametrize("driver", [Codex, OpenCode])
def test_brief_comes_again_after_compaction(connect, driver):
    agent = connect(driver)
    agent.sidecar.call("record", text=RULE, kind="preference")
    requests = agent.converse("Hello", replace(agent.run("true"), tokens=95_000), agent.run("true"), "Done.")
    assert "A title, or a summary." in requests[-1]
    assert [request.count(RULE) for request in requests] == [1, 1, 1]


def test_gemini_is_briefed_again_only_after_a_real_compaction(connect):
    agent = connect(Gemini)
    agent.sidecar.call("record", text=RULE, kind="preference")
    requests = agent.converse("Hello", agent.run("true"), agent.run("seq 6000"), "Done.")
    assert [request.count(RULE) for request in requests] == [1, 1, 1]

    requests = agent.converse(
        "Go on", *(agent.run(f"echo {count}") for count in range(3)), "Done.", resume=True
    )
    assert "A title, or a summary." in requests[0]
    assert [request.count(RULE) - requests[0].count(RULE) for request in requests] == [0, 0, 1, 1]


def test_opencode_briefs_a_subagent_but_takes_no_rule_from_its_prompt(connect):
    agent = connect(OpenCode)
    agent.sidecar.call("record", text=RULE, kind="preference")
    task = {"description": "Look", "prompt": "Always use tabs, never spaces.", "subagent_type": "general"}
    _, within, _ = agent.converse("Hello", Call("task", task), "I have looked.", "Done.")
    assert RULE in within
    (title,) = agent.model.asides
    assert RULE not in title
    assert "tabs" not in str(agent.sidecar.memories())


@pytest.mark.parametrize("driver", [Gemini, Codex, OpenCode])
def test_agent_is_turned_back_from_anothers_file_but_not_its_own_and_hears_a_signal_once(
    connect, repo, driver
):
    agent = connect(driver)
    agent.sidecar.run("lease", "report.py", "--why", "Totals are moving")
    agent.sidecar.run("signal", "Lunch is at noon")
    theirs = agent.edit("report.py", "print(totl)", "print(42)")
    script = [
        agent.ask("memory_coordinate", action="lease", files=["notes.txt"]),
        *(agent.read("notes.txt"), agent.edit("notes.txt", "Nothing yet.", "Mine.")),
        *(agent.read("report.py"), theirs, theirs),
    ]
    requests = agent.converse("Tidy up", *script, "Done.")
    assert "You hold" in requests[1]
    assert [request.count("turned back this once") for request in requests] == [0, 0, 0, 0, 0, 1, 1]
    assert requests[-1].count("Lunch is at noon") == 1
    assert [(repo.path / file).read_text() for file in ("notes.txt", "report.py")] == [
        "Mine.\n",
        "print(42)\n",
    ]
    wait_for(lambda: [lease["file"] for lease in agent.sidecar.call("board")["leases"]] == ["report.py"])
