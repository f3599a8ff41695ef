"""Gemini CLI, Codex and OpenCode, each set up as a user would, but with the mock for its model."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from tests.agents.mock_model import Call
from tests.helpers import PATIENCE_S

AGENTS_ARE_NEEDED = "SIDECAR_TESTS_NEED_AGENTS" in os.environ


def require_program(name):
    if not shutil.which(name):
        (pytest.fail if AGENTS_ARE_NEEDED else pytest.skip)(f"{name} is missing; .ci/agents installs it")


class Driver:
    def __init__(self, sidecar, model):
        self.sidecar, self.model = sidecar, model
        self.variables = self.configure(Path.home())
        sidecar.run("connect", self.name)

    def converse(self, prompt, *script, resume=False):
        """One whole conversation. Returns what the model was sent before each move of the script."""
        self.model.script, self.model.requests, self.model.asides = list(script), [], []
        # Nothing else is passed on: it could hold a real account's key, or name real settings.
        kept = ("HOME", "PATH", "SIDECAR_", "HF_", "GIT_")
        environment = {
            name: value for name, value in self.sidecar.environment.items() if name.startswith(kept)
        }
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            process = subprocess.Popen(
                [self.name, *self.arguments(resume), prompt],
                cwd=self.sidecar.folder,
                env=environment | {"LANG": "C.UTF-8", "npm_config_offline": "true"} | self.variables,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
            try:
                process.wait(PATIENCE_S)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
                log.seek(0)
                print(log.read())
        assert (process.returncode, len(self.model.requests)) == (0, len(script))
        assert Path(self.sidecar.home.heard, self.name).read_text() == ""
        self.sidecar.settle()
        return self.model.requests


class Gemini(Driver):
    name = "gemini"

    def configure(self, home):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
            "model": {"name": "gemini-2.5-flash", "compressionThreshold": 0.005},
        }
        write(home / ".gemini/settings.json", json.dumps(settings))
        return {
            "GEMINI_API_KEY": "none",
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }

    def arguments(self, resume):
        return ["--yolo", *["--resume", "latest"] * resume, "--prompt"]

    def run(self, command):
        return Call("run_shell_command", {"command": command})

    def ask(self, tool, **arguments):
        return Call(f"mcp_sidecar_{tool}", arguments)

    def read(self, file):
        return Call("read_file", {"file_path": file})

    def edit(self, file, old, new):
        return Call(
            "replace", {"file_path": file, "old_string": old, "new_string": new, "instruction": "Edit"}
        )


class Codex(Driver):
    name = "codex"

    def configure(self, home):
        # With a model that it does not know, Codex offers no `apply_patch`.
        settings = f"""\
model = "gpt-5.5"
model_provider = "mock"
model_auto_compact_token_limit = 90000
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
analytics.enabled = false
features = {{ plugins = false, apps = false, shell_snapshot = false }}
model_providers.mock = {{ name = "mock", base_url = "{self.model.url}/v1", wire_api = "responses" }}
"""
        write(home / ".codex/config.toml", settings)
        return {}

    def arguments(self, resume):
        # A user trusts the hooks at a prompt. This is Codex's flag for where nobody can be asked.
        return ["exec", "--dangerously-bypass-hook-trust", *["resume", "--last"] * resume]

    def run(self, command):
        # A login shell would set its own path.
        return Call("exec_command", {"cmd": command, "login": False})

    def ask(self, tool, **arguments):
        return Call(tool, arguments, namespace="mcp__sidecar")

    def read(self, file):
        return self.run(f"cat {file}")

    def edit(self, file, old, new):
        return Call(
            "apply_patch", f"*** Begin Patch\n*** Update File: {file}\n@@\n-{old}\n+{new}\n*** End Patch\n"
        )


class OpenCode(Driver):
    name = "opencode"

    def configure(self, home):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1"},
            "models": {"m": {"limit": {"context": 90000, "output": 1000}}},
        }
        settings = {"model": "mock/m", "provider": {"mock": provider}}
        write(home / ".config/opencode/opencode.json", json.dumps(settings))
        return {f"OPENCODE_DISABLE_{what}": "1" for what in ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS")}

    def arguments(self, resume):
        return ["run", *["--continue"] * resume]

    def run(self, command):
        return Call("bash", {"command": command, "description": "Run"})

    def ask(self, tool, **arguments):
        return Call(f"sidecar_{tool}", arguments)

    def read(self, file):
        return Call("read", {"filePath": file})

    def edit(self, file, old, new):
        return Call("edit", {"filePath": file, "oldString": old, "newString": new})


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
