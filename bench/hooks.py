"""A hook's whole time, from spawn to exit, against an interpreter that only imports `json` and `socket`."""

import click
import psutil

from sidecar.cli.bench import LABELS
from sidecar.cli.measuring.hooks import HookTimer
from sidecar.cli.measuring.stopwatch import Stopwatch
from sidecar.cli.measuring.workload import Workload
from sidecar.cli.sandbox import open_sandbox
from sidecar.client import system


@click.command()
@click.option("--rounds", default=100)
@click.option("--memories", default=5000)
@click.option("--pause-ms", default=100, help="Between hooks, for the model's turn.")
def main(rounds: int, memories: int, pause_ms: int) -> None:
    print(f"{'ms':32}{'p50':>8}{'p95':>8}{'most':>8}{'p50 / floor':>13}")
    with open_sandbox() as sandbox:
        sandbox.git("init", "--quiet")
        workload = Workload()
        sandbox.load(workload.memory() for _ in range(memories))
        timer = HookTimer(sandbox)
        _report(timer, "running", rounds, pause_ms)
        if not (project := sandbox.settle().project) or project.events < rounds:
            raise click.ClickException("the daemon stored too few steps, so these figures mean nothing")

        daemon = psutil.Process(sandbox.status().pid)
        daemon.suspend()
        try:
            _report(timer, "frozen", max(2, rounds // 20), pause_ms)
        finally:
            daemon.resume()

        sandbox.stop()
        starting = system.FileLock(sandbox.home.start_lock)
        starting.acquire(0)  # Or the first hook would start it again.
        _report(timer, "stopped", max(2, rounds // 2), pause_ms)
        starting.release()


def _report(timer: HookTimer, state: str, rounds: int, pause_ms: int) -> None:
    watch, workload = Stopwatch(pause_ms / 1000), Workload(seed=1)
    for number in range(rounds):
        timer.time_session(watch, workload.query())
        banned = {"command": "npm install"}
        timer.time_event(
            watch, "hook, turning a command back", "PreToolUse", "deny", tool_name="Bash", tool_input=banned
        )
        edit = {"file_path": f"src/file_{number}.py", "old_string": "a = 1", "new_string": "a = 2"}
        timer.time_event(
            watch, "hook, an edit and its risks", "PostToolUse", tool_name="Edit", tool_input=edit
        )
        timer.time_event(watch, "hook, the closing message", "Stop", last_assistant_message="Done.")
        timer.time_input(watch, "hook, given garbage", b"\xff{[")
    print(f"daemon {state}")
    latencies = watch.latencies()
    for name, times in latencies.items():
        most, ratio = max(watch.samples_ms[name]), times.p50 / latencies["hook_floor"].p50
        print(f"  {LABELS.get(name, name):30}{times.p50:8.1f}{times.p95:8.1f}{most:8.1f}{ratio:13.2f}")


if __name__ == "__main__":
    main()
