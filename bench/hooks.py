"""A hook's whole time, from spawn to exit, against an interpreter that only imports `json` and `socket`.

The cases take turns, so that a machine whose speed drifts is fair to all of them.
"""

import json
import shutil
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import click
import psutil

from sidecar.cli.sandbox import Sandbox, open_sandbox
from sidecar.cli.workload import Workload
from sidecar.client import system

_FLOOR = "python -c 'import json, socket'"
_RULE = "Always use pnpm, never npm"


@click.command()
@click.option("--rounds", default=100)
@click.option("--memories", default=5000)
@click.option("--pause-ms", default=100, help="Between hooks, for the model's turn.")
def main(rounds: int, memories: int, pause_ms: int) -> None:
    program = shutil.which("sidecar", path=Path(sys.executable).parent) or sys.exit(
        "sidecar is not installed"
    )
    print(f"{'ms':44}{'p50':>8}{'p95':>8}{'most':>8}{'p50 / floor':>13}")
    with open_sandbox() as sandbox:
        sandbox.git("init", "--quiet")
        workload = Workload()
        sandbox.load(workload.memory() for _ in range(memories))
        sandbox.client.call("record", {"text": _RULE, "kind": "preference", "project": str(sandbox.project)})
        sandbox.settle()
        timer = _Timer(sandbox, program, pause_ms / 1000)
        timer.report("running", rounds)
        if not (project := sandbox.settle().project) or project.events < rounds:
            raise click.ClickException("the daemon stored too few steps, so these figures mean nothing")

        daemon = psutil.Process(sandbox.status().pid)
        daemon.suspend()
        try:
            timer.report("frozen", max(2, rounds // 20))
        finally:
            daemon.resume()

        sandbox.stop()
        starting = system.FileLock(sandbox.home.start_lock)
        starting.acquire(0)  # Or the first hook would start it again.
        timer.report("stopped", max(2, rounds // 2))
        starting.release()


class _Timer:
    def __init__(self, sandbox: Sandbox, program: str, pause_s: float) -> None:
        self._sandbox = sandbox
        self._hook = [program, "hook", "claude-code"]
        self._pause_s = pause_s

    def report(self, state: str, rounds: int) -> None:
        samples: dict[str, list[float]] = defaultdict(list)
        workload = Workload(seed=1)
        for number in range(rounds):
            samples[_FLOOR].append(self._time([sys.executable, "-c", "import json, socket"], b"")[0])
            samples["garbage"].append(self._time(self._hook, b"\xff{[")[0])
            common = {"session_id": f"{state} {number}", "cwd": str(self._sandbox.project)}
            for name, (payload, expected) in _cases(number, workload.query()).items():
                elapsed_ms, printed = self._time(self._hook, json.dumps(common | payload).encode())
                if expected not in printed:
                    raise click.ClickException(f"with the daemon {state}, {name!r} printed {printed[:200]!r}")
                samples[name].append(elapsed_ms)
        print(f"daemon {state}")
        floor = statistics.median(samples[_FLOOR])
        for name, times in samples.items():
            cuts = statistics.quantiles(times, n=100, method="inclusive")
            print(f"  {name:42}{cuts[49]:8.1f}{cuts[94]:8.1f}{max(times):8.1f}{cuts[49] / floor:13.2f}")

    def _time(self, command: Sequence[str], payload: bytes) -> tuple[float, str]:
        time.sleep(self._pause_s)
        started = time.perf_counter()
        printed = subprocess.check_output(command, input=payload, env=self._sandbox.environment)
        return (time.perf_counter() - started) * 1000, printed.decode()


def _cases(number: int, prompt: str) -> Mapping[str, tuple[dict[str, object], str]]:
    """Each payload, with something that its answer must hold."""

    def tool(event: str, name: str, **arguments: str) -> dict[str, object]:
        return {"hook_event_name": event, "tool_name": name, "tool_input": arguments}

    edit = {"file_path": f"src/file_{number}.py", "old_string": "a = 1", "new_string": "a = 2"}
    return {
        "start, with the brief": ({"hook_event_name": "SessionStart", "source": "startup"}, _RULE),
        "prompt, with recall": ({"hook_event_name": "UserPromptSubmit", "prompt": prompt}, ""),
        "before a command, turned back": (tool("PreToolUse", "Bash", command="npm install"), "deny"),
        "capture: a command": (tool("PostToolUse", "Bash", command=f"pytest -k case_{number}"), ""),
        "capture: an edit, with its file's risks": (tool("PostToolUse", "Edit", **edit), ""),
        "capture: the closing message": ({"hook_event_name": "Stop", "last_assistant_message": "Done."}, ""),
    }


if __name__ == "__main__":
    main()
