"""A real editor and a real language server: headless Neovim with ruff."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CLIENT = Path(__file__).resolve().parents[1] / "editor-clients/neovim/sidecar.lua"
SESSION = """
vim.lsp.config('ruff', { cmd = { 'ruff', 'server' }, filetypes = { 'python' }, root_markers = { '.git' } })
vim.lsp.enable('ruff')
vim.cmd.edit('report.py')
local function wait_for_errors(count)
  assert(vim.wait(60000, function()
    local errors = vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR })
    return #errors == count and #vim.lsp.get_clients({ name = 'sidecar', bufnr = 0 }) == 1
  end))
end
wait_for_errors(1)
vim.api.nvim_buf_set_lines(0, 0, 0, false, { 'import json', '' })
vim.cmd.write()
wait_for_errors(0)
local sidecar = vim.lsp.get_clients({ name = 'sidecar' })[1]
local reply = sidecar:request_sync('sidecar/recall', { query = 'undefined name' }, 60000)
io.write(reply.result.hits[1].title)
"""


def has_neovim():
    probe = ["nvim", "--headless", "--clean", "-c", "execute has('nvim-0.11') ? 'quit' : 'cquit'"]
    return shutil.which("nvim") and subprocess.run(probe).returncode == 0


def test_an_error_fixed_in_neovim_is_remembered(sidecar, repo, tmp_path):
    if not has_neovim():
        pytest.skip("Neovim 0.11 or later is not installed")
    repo.write("report.py", "print(json.dumps({}))\n")
    (tmp_path / "session.lua").write_text(SESSION)
    result = subprocess.run(
        ["nvim", "--headless", "--clean", "-c", f"luafile {CLIENT}", "-l", tmp_path / "session.lua"],
        cwd=repo.path,
        env=sidecar.environment | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )
    assert result.stdout == "Fixed in report.py: Undefined name `json` (Ruff F821)", result.stderr
    assert "+import json" in sidecar.memories(kind="fix")[0]["text"]
