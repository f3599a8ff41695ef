"""One request to a model and its reply: what is recalled for it, and what is captured of it."""

import os
from collections.abc import Sequence

from sidecar.client.hooks.agents import calls
from sidecar.client.hooks.agents.fields import field, table, text
from sidecar.client.hooks.step import Step
from sidecar.client.hooks.words import opts_out, own_words
from sidecar.model.memory import MAX_NAME_CHARS, MAX_TEXT_CHARS
from sidecar.sdk.wrappers import turns
from sidecar.sdk.wrappers.courier import Courier, Options, quietly
from sidecar.sdk.wrappers.history import Api, Body, Call, Entry, Prompt, Reply, Result
from sidecar.sdk.wrappers.turns import Turn


class Exchange:
    """`begin` and `finish` block, and never raise."""

    def __init__(self, options: Options, api: Api, body: Body) -> None:
        self.api = api
        self.is_streamed = bool(body.get("stream"))
        self.reply = Reply()
        self._options = options
        self._courier = Courier(options)
        self._history = history = api.history(body)
        known, self._news = turns.take(options, history)
        name = options.conversation or (history.follows if history.is_thread else os.urandom(8).hex())
        self._turn = known or Turn(name)
        self._unfinished = [True]

    def begin(self, body: Body) -> Body:
        """The body to send in its place."""
        news, prompt = self._news, ""
        starts = [(index, entry) for index, entry in enumerate(news) if isinstance(entry, Prompt)]
        if starts:
            start, prompt = starts[-1][0], starts[-1][1].text[:MAX_TEXT_CHARS]
            self._tell_results(news[: starts[0][0]])
            self._turn = Turn(
                self._turn.conversation, is_prompted=True, is_private=opts_out(own_words(prompt))
            )
            news = news[start + 1 :]
        # Before the prompt is told, or what it states could come straight back as relevant to it.
        with quietly("recalling"):
            if self._options.recall and self._turn.brief is None:
                self._turn.brief = ""
                self._turn.brief = self._courier.brief(prompt)
            body = self.api.briefed(body, self._turn.brief) if self._turn.brief else body
        if starts:
            self._tell({"type": "prompt", "text": prompt})
        self._tell_results(news)
        return body

    def finish(self) -> None:
        """With as much of the reply as has come. Only the first call counts, on whichever thread."""
        try:
            self._unfinished.pop()
        except IndexError:
            return
        turn, reply = self._turn, self.reply
        with quietly("capturing the reply"):
            turn.calls |= {call.id: call for call in reply.calls}
            turns.leave(self._options, turn, self._history, reply)
            if self._is_captured and not reply.calls and (reply.text or reply.is_whole):
                self._courier.post(self._placed({"type": "stop", "text": reply.text}))

    @property
    def _is_captured(self) -> bool:
        return self._options.capture and self._turn.is_prompted and self._courier.has_project

    def _tell_results(self, news: Sequence[Entry]) -> None:
        # Where the history repeats a call, a stream was read only for its id.
        made = self._turn.calls | {
            entry.id: entry for entry in self._history.entries if isinstance(entry, Call)
        }
        for entry in news:
            if isinstance(entry, Result) and entry.id in made:
                self._turn.calls.pop(entry.id, None)
                with quietly("reading a tool call"):
                    self._tell(_step_of(made[entry.id], entry))

    def _tell(self, step: Step) -> None:
        if self._is_captured:
            with quietly("capturing"):
                self._courier.tell(self._placed(step))

    def _placed(self, step: Step) -> Step:
        return step | {"session": self._turn.conversation, "is_private": self._turn.is_private}


def _step_of(call: Call, result: Result) -> Step:
    """Of a tool that neither runs a command nor touches a file, only the name and the outcome."""
    tool, output, failed = call.tool[:MAX_NAME_CHARS], result.output, result.failed
    if calls.is_shell(tool) and (run := table(output)):
        output = "\n".join(filter(None, (text(run, key) for key in ("output", "stdout", "stderr")))) or output
        failed = failed or calls.is_failure(run.get("returncode", field(run, "exit_code")))
    plain: Step = {"type": "after_tool", "tool": tool}
    if failed:
        plain["failed"] = True
    return calls.after(tool, call.arguments, failed=failed, output=output) or plain
