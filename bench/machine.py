"""The machine that figures are taken on, and what a process takes of it."""

import platform
import re
from pathlib import Path

import psutil


def describe() -> str:
    about = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", about.read_text()) if about.exists() else None
    processor = named[1] if named else platform.processor() or platform.machine()
    return (
        f"{processor}, {psutil.cpu_count()} cores, {psutil.virtual_memory().total / 1e9:.0f} GB, "
        f"{platform.system()}, Python {platform.python_version()}"
    )


def cpu_s(process: psutil.Process) -> float:
    """With that of the children that it has waited for. 0 once it is gone."""
    try:
        return float(sum(process.cpu_times()[:4]))
    except psutil.NoSuchProcess:
        return 0.0
