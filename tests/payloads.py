"""Each agent's payloads, written by hand after its documentation or a real run, with the steps they are."""

import json
import os

from sidecar.client.hooks.agents import codex, gemini

ROOT = os.path.abspath("/shop")
TIME = "2026-12-01T10:00:00Z"
COMMON = {
    "claude-code": {"session_id": "s", "cwd": ROOT, "permission_mode": "default"},
    "codex": {"session_id": "s", "cwd": ROOT, "turn_id": "u"},
    "gemini": {"session_id": "s", "cwd": ROOT, "timestamp": TIME},
    "cursor": {"conversation_id": "s", "cwd": "", "workspace_roots": [ROOT], "user_email": "me@example.com"},
    "copilot": {"sessionId": "s", "cwd": ROOT, "timestamp": 1796119200000},
    "vscode": {"sessionId": "s", "cwd": ROOT, "timestamp": TIME},
    "windsurf": {"trajectory_id": "s", "timestamp": TIME},
    "opencode": {"session": "s", "cwd": ROOT},
    "openclaw": {"session": "s", "cwd": ROOT},
}
EVENT_KEYS = {
    "vscode": "hookEventName",
    "windsurf": "agent_action_name",
    "opencode": "event",
    "openclaw": "event",
}

HEARS = {"hears": True}
MAKE = {"command": "make"}
SWAP = {"file_path": "a.py", "old_string": "1", "new_string": "2"}
PATCH = """\
*** Begin Patch
*** Update File: a.py
@@ def total():
     x = 0
-    return y
+    return x
@@
-old
*** Add File: b.py
+new
*** Delete File: c.py
*** End Patch
"""
PATCHED = [
    ("a.py", "    x = 0\n    return y", "    x = 0\n    return x"),
    ("a.py", "old", ""),
    ("b.py", "", "new"),
]


def step(step_type, text=None, **fields):
    return {"type": step_type, **({"text": text} if text else {}), **fields}


def heard(step_type, text=None, **fields):
    return step(step_type, text, hears=True, **fields)


def guarded(**fields):
    return step("before_tool", command="make", can_refuse=True, **fields)


def ran(output, failed):
    """`failed` is None where the outcome is not known."""
    return step("after_tool", command="make", output=output, **({} if failed is None else {"failed": failed}))


def wrote(*edits, files=("a.py",)):
    told = (
        {"edits": [dict(zip(("file", "old", "new"), edit, strict=True)) for edit in edits]} if edits else {}
    )
    return step("after_tool", files=list(files), writes=True, failed=False, **told)


READ = step("after_tool", files=["a.py"], failed=False)
SWAPPED = wrote(("a.py", "1", "2"))
NOT_WRITTEN = step("after_tool", files=["a.py"], failed=True)


def call(tool, arguments, response=None, **fields):
    return {"tool_name": tool, "tool_input": arguments, "tool_response": response, **fields}


def gemini_ran(report):
    return call(
        "run_shell_command", MAKE, {"llmContent": f"<untrusted_context>\n{report}\n</untrusted_context>"}
    )


def copilot_call(tool, arguments, report=""):
    result = {"resultType": "success", "textResultForLlm": report}
    return {"toolName": tool, "toolArgs": arguments, "toolResult": result}


def plugin_call(tool, arguments, result=None, **fields):
    return {"tool": tool, "args": arguments, "result": result, **fields}


def openclaw_ran(report, **details):
    return plugin_call("exec", MAKE, {"content": [{"type": "text", "text": report}], "details": details})


CLAUDE_CODE = [
    ("SessionStart", {"source": "startup"}, heard("start")),
    ("SessionStart", {"source": "clear"}, heard("start")),
    ("SessionStart", {"source": "resume"}, heard("start", is_resumed=True)),
    ("SessionStart", {"source": "compact"}, heard("compact")),
    ("PreCompact", {"trigger": "auto"}, None),
    ("UserPromptSubmit", {"prompt": "Use tabs"}, heard("prompt", "Use tabs")),
    ("UserPromptSubmit", {"prompt": "<task-notification>Always stop</task-notification>"}, None),
    ("PreToolUse", call("Bash", MAKE), guarded(hears=True)),
    ("PreToolUse", call("Bash", MAKE, agent_id="a"), guarded(hears=True, subagent="a")),
    ("PreToolUse", call("Edit", SWAP), heard("before_tool", files=["a.py"], writes=True, can_refuse=True)),
    ("PreToolUse", call("mcp__sidecar__memory_record", {"command": "make", "path": "a.py"}), None),
    ("PostToolUse", call("Bash", MAKE, {"stdout": "ok", "stderr": "hm"}), ran("ok\nhm", False) | HEARS),
    ("PostToolUse", call("Bash", MAKE, {"backgroundTaskId": "b"}), ran("", None) | HEARS),
    ("PostToolUse", call("Bash", MAKE, {"interrupted": True}), ran("", None) | HEARS),
    ("PostToolUse", call("Read", {"file_path": "a.py"}, {"file": {"content": "1"}}), READ | HEARS),
    ("PostToolUse", call("Edit", SWAP, {"originalFile": "x = 1"}), SWAPPED | HEARS),
    (
        "PostToolUse",
        call("MultiEdit", {"file_path": "a.py", "edits": [SWAP, {"old_string": "3", "new_string": ""}]}),
        wrote(("a.py", "1", "2"), ("a.py", "3", "")) | HEARS,
    ),
    ("PostToolUse", call("Write", {"file_path": "a.py", "content": "2"}), wrote(("a.py", "", "2")) | HEARS),
    (
        "PostToolUse",
        call("Write", {"file_path": "a.py", "content": "a\n2\nz\n"}, {"originalFile": "a\r\n1\r\nz\r\n"}),
        SWAPPED | HEARS,
    ),
    (
        "PostToolUse",
        call("NotebookEdit", {"notebook_path": "a.ipynb", "new_source": "2"}),
        wrote(("a.ipynb", "", "2"), files=["a.ipynb"]) | HEARS,
    ),
    ("PostToolUseFailure", call("Bash", MAKE, error="Exit code 2\nno rule"), ran("no rule", True) | HEARS),
    ("PostToolUseFailure", call("Bash", MAKE, error="Exit code 143\nslow"), ran("slow", None) | HEARS),
    ("PostToolUseFailure", call("Bash", MAKE, error="x", is_interrupt=True), ran("x", None) | HEARS),
    ("PostToolUseFailure", call("Edit", SWAP, error="not found"), NOT_WRITTEN | HEARS),
    ("SubagentStart", {"agent_id": "a"}, heard("subagent_start", subagent="a")),
    (
        "SubagentStop",
        {"agent_id": "a", "last_assistant_message": "Hi"},
        step("subagent_stop", "Hi", subagent="a"),
    ),
    ("TaskCompleted", {"task_subject": "Add tax"}, step("task_done", "Add tax")),
    ("Notification", {"message": "Waiting"}, step("notification", "Waiting")),
    ("Stop", {"last_assistant_message": "Done"}, step("stop", "Done")),
    ("SessionEnd", {"reason": "other"}, step("end")),
]
CODEX = [
    ("SessionStart", {"source": "startup"}, heard("start")),
    ("SessionStart", {"source": "compact"}, heard("compact")),
    ("PostCompact", {"trigger": "auto"}, None),
    ("UserPromptSubmit", {"prompt": f"{codex.INIT}. Keep it short."}, heard("prompt", "/init")),
    ("UserPromptSubmit", {"prompt": "Look", "agent_id": "a"}, heard("prompt", "Look", subagent="a")),
    ("PreToolUse", call("Bash", MAKE), guarded(hears=True)),
    ("PreToolUse", call("shell", {"command": ["bash", "-lc", "make"]}), guarded(hears=True)),
    ("PreToolUse", call("shell", {"command": ["ls", "a b"]}), guarded(hears=True) | {"command": "ls 'a b'"}),
    ("PreToolUse", call("Bash", {"command": f"apply_patch <<'E'\n{PATCH}E"}), None),
    ("PostToolUse", call("Bash", MAKE, "ok\n", transcript_path=None), ran("ok\n", None) | HEARS),
    (
        "PostToolUse",
        call(
            "Bash", MAKE, "Warning: truncated output (original token count: 9)\nTotal output lines: 9\n\nok"
        ),
        ran("ok", None) | HEARS,
    ),
    (
        "PostToolUse",
        call("apply_patch", {"command": PATCH}, "Exit code: 0\nOutput:\nSuccess."),
        wrote(*PATCHED, files=["a.py", "b.py", "c.py"]) | HEARS,
    ),
    (
        "PostToolUse",
        call("apply_patch", {"command": "*** Begin Patch\r\n*** Add File: a.py\r\n+2"}, "Exit code: 1\n"),
        NOT_WRITTEN | HEARS,
    ),
    ("SubagentStart", {"agent_id": "a"}, heard("subagent_start", subagent="a")),
    ("SubagentStop", {"agent_id": "a"}, step("subagent_stop", subagent="a")),
    ("Stop", {"last_assistant_message": None}, step("stop")),
    ("SessionEnd", {}, step("end")),
]
GEMINI = [
    ("SessionStart", {"source": "resume"}, heard("start", is_resumed=True)),
    ("BeforeAgent", {"prompt": "Use tabs"}, heard("prompt", "Use tabs")),
    ("BeforeAgent", {"prompt": f"\n{gemini.INIT}. Keep it short."}, heard("prompt", "/init")),
    ("BeforeTool", call("run_shell_command", MAKE), guarded()),
    ("AfterTool", gemini_ran("Output: a\nb\nExit Code: 3\nProcess Group PGID: 7"), ran("a\nb", True) | HEARS),
    ("AfterTool", gemini_ran("Output: (empty)\nProcess Group PGID: 7"), ran("", False) | HEARS),
    ("AfterTool", gemini_ran("Output: Exit Code: 3\nok"), ran("Exit Code: 3\nok", False) | HEARS),
    ("AfterTool", gemini_ran("Output: a\nSignal: 9\nProcess Group PGID: 7"), ran("a", None) | HEARS),
    ("AfterTool", gemini_ran("Command moved to background (PID: 7)."), ran("", None) | HEARS),
    ("AfterTool", call("read_file", {"file_path": "a.py"}, {"llmContent": "1"}), READ | HEARS),
    ("AfterTool", call("replace", SWAP, {"llmContent": "Modified"}), SWAPPED | HEARS),
    ("AfterTool", call("replace", SWAP, {"error": {"type": "file_not_found"}}), NOT_WRITTEN | HEARS),
    (
        "AfterTool",
        call(
            "write_file", {"file_path": "a.py", "content": "2"}, {"returnDisplay": {"originalContent": "1"}}
        ),
        SWAPPED | HEARS,
    ),
    ("AfterTool", call("mcp_sidecar_memory_recall", {"path": "a.py"}), None),
    ("PreCompress", {"trigger": "auto"}, None),
    ("Notification", {"message": "May I?"}, step("notification", "May I?")),
    ("AfterAgent", {"prompt": "Go", "prompt_response": "Done"}, step("stop", "Done")),
    ("SessionEnd", {"reason": "exit"}, step("end")),
]
CURSOR = [
    ("sessionStart", {}, heard("start")),
    ("beforeSubmitPrompt", {"prompt": "Use tabs"}, heard("prompt", "Use tabs")),
    ("preToolUse", call("Shell", MAKE), guarded()),
    ("preToolUse", call("MCP:memory_recall", "{}"), None),
    (
        "postToolUse",
        call("Shell", MAKE, tool_output='{"exitCode":0,"stdout":"ok"}'),
        ran("ok", False) | HEARS,
    ),
    ("postToolUse", call("Shell", MAKE, tool_output='{"exitCode":2,"output":"no"}'), ran("no", True) | HEARS),
    ("postToolUse", call("Shell", MAKE, tool_output="ok"), ran("ok", None) | HEARS),
    ("postToolUse", call("Read", {"file_path": "a.py"}), READ | HEARS),
    ("postToolUse", call("Write", {"file_path": "a.py", "content": "2"}), wrote() | HEARS),
    ("afterFileEdit", {"file_path": "a.py", "edits": [{"old_string": "1", "new_string": "2"}]}, SWAPPED),
    (
        "postToolUseFailure",
        call("Shell", MAKE, error_message="no", failure_type="error"),
        ran("no", True) | HEARS,
    ),
    ("postToolUseFailure", call("Shell", MAKE, failure_type="permission_denied"), ran("", None) | HEARS),
    (
        "subagentStart",
        {"conversation_id": "c", "parent_conversation_id": "s", "subagent_id": "a", "task": "Look"},
        step("subagent_start", subagent="a"),
    ),
    ("subagentStop", {"subagent_type": "a", "summary": "Hi"}, step("subagent_stop", "Hi", subagent="a")),
    ("preCompact", {}, step("compact")),
    ("afterAgentResponse", {"text": "Done"}, step("stop", "Done")),
    ("sessionEnd", {}, step("end")),
]
IN_SUBAGENT = {"sessionId": "a", "agentId": "a", "parentAgentId": "s"}
COPILOT = [
    ("sessionStart", {"source": "new", "initialPrompt": "Go"}, heard("start")),
    ("userPromptSubmitted", {"prompt": "Go"}, None),
    ("userPromptTransformed", {"prompt": "Go", "transformedPrompt": "<date/>Go"}, heard("prompt", "Go")),
    ("userPromptTransformed", {"prompt": "Look", **IN_SUBAGENT}, heard("prompt", "Look", subagent="a")),
    ("preToolUse", copilot_call("bash", MAKE), guarded()),
    ("preToolUse", copilot_call("powershell", json.dumps(MAKE)), guarded()),
    (
        "postToolUse",
        copilot_call("bash", MAKE, "no\n<shellId: 0 completed with exit code 3>"),
        ran("no", True) | HEARS,
    ),
    ("postToolUse", copilot_call("bash", MAKE, "\n<exited with exit code 0>"), ran("", False) | HEARS),
    ("postToolUse", copilot_call("bash", MAKE, "still running"), ran("still running", None) | HEARS),
    ("postToolUse", copilot_call("view", {"path": "a.py"}), READ | HEARS),
    ("postToolUse", copilot_call("str_replace_editor", {"command": "view", "path": "a.py"}), READ | HEARS),
    ("postToolUse", copilot_call("edit", {"path": "a.py", "old_str": "1", "new_str": "2"}), SWAPPED | HEARS),
    (
        "postToolUse",
        copilot_call("create", {"path": "a.py", "file_text": "2"}),
        wrote(("a.py", "", "2")) | HEARS,
    ),
    (
        "postToolUse",
        copilot_call("apply_patch", PATCH),
        wrote(*PATCHED, files=["a.py", "b.py", "c.py"]) | HEARS,
    ),
    ("postToolUseFailure", {"toolName": "edit", "toolArgs": SWAP, "error": "No match"}, NOT_WRITTEN),
    ("subagentStart", {"agentId": "a", "agentName": "task"}, heard("subagent_start", subagent="a")),
    ("agentStop", IN_SUBAGENT, None),
    ("subagentStop", {"agentId": "a", "response": "Hi"}, step("subagent_stop", "Hi", subagent="a")),
    ("preCompact", {}, step("compact")),
    ("notification", {"hook_event_name": "Notification", "message": "Idle"}, step("notification", "Idle")),
    ("agentStop", {}, step("stop")),
    ("sessionEnd", {}, step("end")),
]
VSCODE = [
    ("SessionStart", {"source": "new"}, heard("start")),
    ("UserPromptSubmit", {"prompt": "Use tabs"}, heard("prompt", "Use tabs")),
    ("UserPromptSubmit", {"prompt": "[Terminal 1 notification: command completed]"}, None),
    ("PreToolUse", call("run_in_terminal", MAKE), guarded(hears=True)),
    ("PreToolUse", call("grep_search", {"path": "a.py"}), None),
    (
        "PostToolUse",
        call("run_in_terminal", MAKE, "no\n\nCommand exited with code 2"),
        ran("no", True) | HEARS,
    ),
    ("PostToolUse", call("run_in_terminal", MAKE, "ok"), ran("ok", False) | HEARS),
    ("PostToolUse", call("run_in_terminal", MAKE | {"isBackground": True}, "ok"), ran("ok", None) | HEARS),
    ("PostToolUse", call("read_file", {"filePath": "a.py"}, "1"), READ | HEARS),
    ("PostToolUse", call("editFiles", {"files": ["a.py"]}, "ok"), wrote() | HEARS),
    (
        "PostToolUse",
        call(
            "multi_replace_string_in_file",
            {"replacements": [{"filePath": "a.py", "oldString": "1", "newString": "2"}]},
        ),
        SWAPPED | HEARS,
    ),
    ("PostToolUse", call("replace_string_in_file", SWAP, "String replacement failed"), NOT_WRITTEN | HEARS),
    ("PreCompact", {"trigger": "auto"}, step("compact")),
    ("SubagentStart", {"agent_id": "a"}, heard("subagent_start", subagent="a")),
    ("Stop", {}, step("stop")),
]
WINDSURF = [
    ("pre_user_prompt", {"tool_info": {"user_prompt": "Use tabs"}}, step("prompt", "Use tabs")),
    ("pre_run_command", {"tool_info": {"command_line": "make"}}, heard("before_tool", command="make")),
    ("post_run_command", {"tool_info": {"command_line": "make"}}, ran("", None)),
    ("post_read_code", {"tool_info": {"file_path": "a.py"}}, READ),
    ("post_write_code", {"tool_info": {"file_path": "a.py", "edits": [SWAP]}}, SWAPPED),
    (
        "post_cascade_response",
        {"tool_info": {"response": "### Planner Response\n\nLooking\n\n### Planner Response\n\nDone"}},
        step("stop", "Done"),
    ),
]
OPENCODE = [
    ("start", {}, heard("start")),
    ("compact", {}, heard("compact")),
    ("prompt", {"text": '"Say \\"hi\\" first"'}, heard("prompt", 'Say "hi" first')),
    ("prompt", {"text": '"a" beats "b"'}, heard("prompt", '"a" beats "b"')),
    ("prompt", {"text": "Look", "subagent": "a"}, heard("prompt", "Look", subagent="a")),
    ("before_tool", plugin_call("bash", MAKE), guarded()),
    ("after_tool", plugin_call("bash", MAKE, {"output": "no", "exit": 3}), ran("no", True) | HEARS),
    ("after_tool", plugin_call("bash", MAKE, {"output": "(no output)", "exit": 0}), ran("", False) | HEARS),
    (
        "after_tool",
        plugin_call("bash", MAKE, {"output": "a\n\n<shell_metadata>\nlate\n</shell_metadata>", "exit": None}),
        ran("a", None) | HEARS,
    ),
    (
        "after_tool",
        plugin_call("edit", {"filePath": "a.py", "oldString": "1", "newString": "2"}),
        SWAPPED | HEARS,
    ),
    (
        "after_tool",
        plugin_call("apply_patch", {"patchText": PATCH}),
        wrote(*PATCHED, files=["a.py", "b.py", "c.py"]) | HEARS,
    ),
    ("task_done", {"text": "Add tax"}, step("task_done", "Add tax")),
    ("stop", {"text": "Done"}, step("stop", "Done")),
    ("end", {}, step("end")),
]
OPENCLAW = [
    ("subagent_start", {"subagent": "a"}, heard("subagent_start", subagent="a")),
    ("before_tool", plugin_call("exec", MAKE), guarded()),
    ("after_tool", openclaw_ran("no\n\n(Command exited with code 3)", exitCode=3), ran("no", True) | HEARS),
    ("after_tool", openclaw_ran("(no output)", exitCode=0), ran("", False) | HEARS),
    ("after_tool", openclaw_ran("Still running", status="running"), ran("Still running", None) | HEARS),
    (
        "after_tool",
        plugin_call("edit", {"path": "a.py", "edits": [{"oldText": "1", "newText": "2"}]}),
        SWAPPED | HEARS,
    ),
    (
        "after_tool",
        plugin_call("write", {"path": "a.py", "content": "2"}, is_error=True),
        NOT_WRITTEN | HEARS,
    ),
    ("stop", {"text": [{"type": "thinking"}, {"type": "text", "text": "Done"}]}, step("stop", "Done")),
]
CASES = {
    "claude-code": CLAUDE_CODE,
    "codex": CODEX,
    "gemini": GEMINI,
    "cursor": CURSOR,
    "copilot": COPILOT,
    "vscode": VSCODE,
    "windsurf": WINDSURF,
    "opencode": OPENCODE,
    "openclaw": OPENCLAW,
}


def sent(agent, event, fields):
    """The payload and the command's argument. Only Copilot CLI does not name the event in its payload."""
    if agent == "copilot":
        return COMMON[agent] | fields, event
    return COMMON[agent] | {EVENT_KEYS.get(agent, "hook_event_name"): event} | fields, ""
