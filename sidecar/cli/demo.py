"""`sidecar demo`: a scripted editor and agent, and the real sidecar between them."""

import re

import click

from sidecar.cli import output
from sidecar.cli.options import json_option
from sidecar.cli.peer import Agent, Editor, PeerFailed
from sidecar.cli.sandbox import Sandbox, open_sandbox
from sidecar.model.results import ModelState

_ORDER = """\
export function orderTotal(order: Order): number {
  const subtotal = sum(order.lines.map((line) => line.priceCents));
  return subtotal;
}
"""
_BROKEN = _ORDER.replace(
    "  return subtotal;",
    "  const discount = order.customer.discountRate;\n  return subtotal * (1 - discount);",
)
_FIXED = _BROKEN.replace("order.customer.discountRate", "order.customer?.discountRate ?? 0")
_ERROR = {
    "range": {"start": {"line": 2, "character": 19}, "end": {"line": 2, "character": 33}},
    "severity": 1,
    "source": "ts",
    "code": 18048,
    "message": "'order.customer' is possibly 'undefined'.",
}
_HISTORY = {
    "src/order.ts": ("Add up an order's lines in whole cents", _ORDER),
    "src/mail.ts": ("Retry receipt emails when the mail server times out", "export const attempts = 3;\n"),
    "src/search.ts": ("Cache product search results for a minute", "export const ttlSeconds = 60;\n"),
    ".github/workflows/ci.yml": ("Run the linter on every pull request", "on: pull_request\n"),
}
_COMMIT_MESSAGE = (
    "Apply loyalty discounts at checkout\n\nGuests have no customer record, so their rate is zero."
)
_QUESTION = "has an order with no customer broken the price calculation before?"


class _Transcript:
    def __init__(self, *, quiet: bool) -> None:
        self.steps: list[dict[str, str]] = []
        self._quiet = quiet

    def heading(self, text: str) -> None:
        if not self._quiet:
            output.say("\n" if self.steps else "", (text, "bold"))

    def step(self, side: str, text: str, detail: str = "") -> None:
        self.steps.append({"side": side, "text": text, "detail": detail})
        if not self._quiet:
            output.indented(output.styled((f"{side:8}", "green" if side == "sidecar" else "cyan"), text))
            if detail:
                output.indented(output.coloured_text(detail), 10)


@click.command()
@json_option
def demo(as_json: bool) -> None:
    """Watch an editor teach an agent, in a throwaway home.

    The editor and the agent are scripted. What sidecar learns and answers is real.

    \b
    sidecar demo
    """
    transcript = _Transcript(quiet=as_json)
    with open_sandbox() as sandbox:
        sandbox.git("init", "--quiet")
        for name, (message, text) in _HISTORY.items():
            (sandbox.project / name).parent.mkdir(parents=True, exist_ok=True)
            (sandbox.project / name).write_text(text, "utf-8")
            sandbox.git("add", name)
            sandbox.git("commit", "--quiet", "--message", message)
        model = sandbox.settle().model
        if model.state is not ModelState.READY:
            output.notices([f"Going on by keyword only: {model.problem}"])
        _play_editor(sandbox, transcript)
        sandbox.stop()
        _play_agent(sandbox, transcript)
    if as_json:
        output.print_json({"steps": transcript.steps})


def _play_editor(sandbox: Sandbox, transcript: _Transcript) -> None:
    transcript.heading("A developer works in an editor, which speaks LSP to sidecar")
    file = sandbox.project / "src/order.ts"
    known = sandbox.client.call("lookup", {"project": str(sandbox.project)})["memories"]
    transcript.step("sidecar", f"has read the repository's {len(known)} commits")
    with Editor(sandbox.project, sandbox.environment) as editor:
        editor.open(file)
        editor.save(file, _BROKEN)
        transcript.step("editor", "saves src/order.ts")
        editor.diagnose(file, [_ERROR])
        transcript.step("editor", f"shows the error TS{_ERROR['code']}: {_ERROR['message']}")
        editor.save(file, _FIXED)
        editor.diagnose(file, [])
        transcript.step("editor", "saves an edit, and the error clears")
    sandbox.git("commit", "--quiet", "--all", "--message", _COMMIT_MESSAGE)
    transcript.step("git", f"commits {sandbox.git('rev-parse', '--short', 'HEAD')}, from a terminal")
    sandbox.settle()
    for memory in reversed(sandbox.client.call("lookup", {"project": str(sandbox.project)})["memories"]):
        if memory not in known:
            transcript.step("sidecar", f"remembers a {memory['kind']}: {memory['title']}")


def _play_agent(sandbox: Sandbox, transcript: _Transcript) -> None:
    transcript.heading("Later, after a restart, an agent asks over MCP")
    with Agent(sandbox.project, sandbox.environment) as agent:
        transcript.step("agent", f'memory_recall "{_QUESTION}"')
        summaries = agent.call("memory_recall", query=_QUESTION, limit=3)
        transcript.step("sidecar", "answers with summaries", summaries)
        fix = re.search(r"^- (\w+) \(fix", summaries, re.MULTILINE)
        if fix is None:
            raise PeerFailed("the fix was not recalled; run `sidecar doctor`")
        transcript.step("agent", f"memory_fetch {fix[1]}")
        transcript.step("sidecar", "answers with the full text", agent.call("memory_fetch", ids=[fix[1]]))
