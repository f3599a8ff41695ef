"""The Neovim plugin, in headless Neovim with ruff's language server."""

import json
import shutil
import subprocess

import pytest

from tests.editors.support import CLIENTS, FIX_TITLE, HINT, environment, require, write_sources

PRELUDE = """
vim.lsp.config('ruff', { cmd = { 'ruff', 'server' }, filetypes = { 'python' }, root_markers = { '.git' } })
vim.lsp.enable('ruff')

seen = { said = {} }
vim.notify = function(message) table.insert(seen.said, message) end
vim.ui.input = function(_, answer) answer('Typed at the prompt') end
vim.ui.select = function(items, options, choose)
  seen.offered = vim.tbl_map(options.format_item, items)
  choose(items[1], 1)
end

function wait(condition)
  assert(vim.wait(60000, condition, 20), debug.traceback(vim.inspect(seen)))
end
function found(severity)
  return vim.diagnostic.get(0, { severity = severity })
end
function edit(name)
  vim.cmd.edit(vim.fn.fnameescape(name))
  wait(function() return #found('ERROR') == 1 and #vim.lsp.get_clients({ bufnr = 0 }) == 2 end)
end
function said(act)
  local count = #seen.said
  if type(act) == 'string' then vim.cmd(act) else act() end
  wait(function() return #seen.said > count end)
  return seen.said[#seen.said]
end
function text()
  return table.concat(vim.fn.getline(1, '$'), '\\n')
end
function previewed()
  wait(function() return vim.bo.filetype == 'markdown' and vim.bo.buftype == 'nofile' end)
  local page = text()
  vim.cmd.normal('q')
  return page
end
function code_action(title)
  vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.title == title end })
end
"""


@pytest.fixture
def neovim(sidecar, repo, tmp_path):
    """Runs Lua with the plugin loaded, and returns the table `seen`."""
    probe = ["nvim", "--headless", "--clean", "-c", "execute has('nvim-0.11') ? 'quit' : 'cquit'"]
    require(shutil.which("nvim") and subprocess.run(probe).returncode == 0, "Neovim 0.11 or later")
    write_sources(repo)
    plugin = shutil.copytree(CLIENTS / "neovim", tmp_path / "plugin")

    def run(lua):
        script = tmp_path / "script.lua"
        script.write_text(f"{PRELUDE}{lua}\nio.write(vim.json.encode(seen))", "utf-8")
        result = subprocess.run(
            ["nvim", "--headless", "--clean", "--cmd", f"set runtimepath^={plugin}", "-l", script],
            cwd=repo.path,
            env=environment(sidecar),
            capture_output=True,
            encoding="utf-8",
        )
        assert result.returncode == 0 and "Error" not in result.stderr, result.stderr
        return json.loads(result.stdout)

    return run


def negotiate(encoding):
    general = f"{{ positionEncodings = {{ '{encoding}' }} }}"
    return f"vim.lsp.config('sidecar', {{ capabilities = {{ general = {general} }} }})"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_fix_comes_back_as_a_hint_with_its_diff(neovim, sidecar, encoding):
    seen = neovim(
        negotiate(encoding)
        + """
        edit('report.py')
        vim.fn.append(0, { 'import json', '' })
        vim.cmd.write()
        wait(function() return #found('ERROR') == 0 end)
        edit('données 1/paths.py')
        wait(function() return #found('HINT') == 1 end)
        local hint = found('HINT')[1]
        seen.hint = hint.message
        seen.marked = vim.api.nvim_buf_get_text(0, hint.lnum, hint.col, hint.end_lnum, hint.end_col, {})
        seen.encoding = vim.lsp.get_clients({ name = 'sidecar' })[1].offset_encoding
        vim.api.nvim_win_set_cursor(0, { hint.lnum + 1, hint.col })
        code_action('Show the fix from report.py')
        seen.page = previewed()

        vim.system({ 'sidecar', 'stop' }):wait()
        wait(function() return #found('HINT') == 0 end)
        vim.fn.append('$', '# An edit starts the daemon again.')
        wait(function() return #found('HINT') == 1 end)

        vim.fn.append(0, 'import os')
        wait(function() return #found('HINT') == 0 end)
        """
    )
    assert seen["encoding"] == encoding
    assert seen["hint"].startswith(HINT)
    assert seen["marked"] == ["os"]
    assert "```diff" in seen["page"] and "+import json" in seen["page"]
    assert [fix["title"] for fix in sidecar.memories(kind="fix")] == [FIX_TITLE]


def test_only_changes_are_forwarded_and_never_sidecars_own(neovim):
    seen = neovim(
        negotiate("utf-16")
        + """
        edit('report.py')
        seen.sent = {}
        local client = vim.lsp.get_clients({ name = 'sidecar' })[1]
        local notify = client.notify
        function client:notify(method, params)
          if method == 'sidecar/diagnostics' then
            table.insert(seen.sent, vim.tbl_map(function(one)
              return ('%s@%d'):format(one.source, one.range.start.character)
            end, params.diagnostics))
          end
          return notify(self, method, params)
        end
        local function report(buffer, source)
          local diagnostic = { lnum = 0, col = 16, message = 'Odd', source = source, severity = 2 }
          vim.diagnostic.set(vim.api.nvim_create_namespace(source), buffer, { diagnostic })
        end
        report(0, 'sidecar')
        report(0, 'linter')
        report(0, 'linter')
        vim.fn.writefile({ '"éééé" + unopened' }, 'closed.py')
        report(vim.fn.bufadd('closed.py'), 'linter')
        """
    )
    assert seen["sent"] == [["Ruff@13", "linter@13"], ["linter@12"]]


def test_memories_are_kept_found_and_read(neovim, sidecar):
    seen = neovim("""
        seen.nothing = said('Sidecar search anything')
        edit('données 1/paths.py')
        seen.kept = said('1Sidecar remember Retries stop at three | 100% "sure"')
        wait(function() return require('sidecar').statusline() == 'sidecar 1' end)
        vim.cmd('Sidecar search retries')
        seen.searched = previewed()
        vim.cmd('Sidecar file')
        seen.listed = previewed()

        local client = vim.lsp.get_clients({ name = 'sidecar' })[1]
        local document = { textDocument = vim.lsp.util.make_text_document_params() }
        local lenses
        wait(function()
          lenses = client:request_sync('textDocument/codeLens', document, 60000).result
          return lenses ~= nil
        end)
        client:exec_cmd(lenses[1].command)
        seen.from_lens = previewed()
    """)
    assert seen["nothing"] == "sidecar: nothing found"
    assert seen["kept"].startswith("sidecar: remembered: Retries stop at three")
    assert seen["offered"][0].startswith("[note] Retries stop at three")
    assert "```py\nLIMIT = 3\n```" in seen["searched"]
    assert seen["searched"] == seen["listed"] == seen["from_lens"]
    [memory] = sidecar.memories()
    assert memory["text"].startswith('Retries stop at three | 100% "sure"\n')
    assert memory["files"] == ["données 1/paths.py"]


def test_remember_this_asks_for_a_sentence(neovim, sidecar):
    neovim(
        negotiate("utf-16")
        + """
        edit('report.py')
        vim.cmd('normal! fjvf)')
        said(function() code_action('Remember this') end)
        """
    )
    assert [memory["text"] for memory in sidecar.memories()] == [
        "Typed at the prompt\n\nFrom report.py:\n```py\njson.dumps({})\n```"
    ]


def test_pause_resume_status_and_completion(neovim, repo):
    seen = neovim("""
        seen.lines = { require('sidecar').statusline() }
        edit('report.py')
        for _, name in ipairs({ 'pause', 'resume' }) do
          said('Sidecar ' .. name)
          seen[name] = said('Sidecar status')
          table.insert(seen.lines, require('sidecar').statusline())
        end
        seen.unknown = said('Sidecar statusline')
        seen.completed = vim.fn.getcompletion('Sidecar re', 'cmdline')
        seen.in_query = vim.fn.getcompletion('Sidecar search re', 'cmdline')
    """)
    assert seen["lines"] == ["", "sidecar paused", "sidecar 0"]
    assert f"0 memories in {repo.path}; capture is paused" in seen["pause"]
    assert "capture is on" in seen["resume"]
    assert "expected one of search" in seen["unknown"]
    assert (seen["completed"], seen["in_query"]) == (["remember", "resume"], [])


def test_the_health_check_and_the_help(neovim, sidecar):
    seen = neovim("""
        vim.cmd('checkhealth sidecar')
        wait(function() return text():find('capture is') ~= nil end)
        seen.health = text()
        vim.cmd('helptags ' .. vim.fs.dirname(vim.api.nvim_get_runtime_file('doc/sidecar.txt', false)[1]))
        vim.cmd.help(':Sidecar-remember')
        seen.help = vim.fn.getline('.')
    """)
    assert "OK The daemon answers" in seen["health"] and sidecar.home.path in seen["health"]
    assert seen["help"].startswith(":[range]Sidecar remember")


def test_a_missing_command_is_explained(neovim):
    seen = neovim("""
        vim.lsp.config('sidecar', { cmd = { 'no-such-sidecar', 'lsp' } })
        vim.cmd.edit('report.py')
        seen.status = said('Sidecar status')
        vim.cmd('checkhealth sidecar')
        wait(function() return text():find('ERROR') ~= nil end)
        seen.health = text()
    """)
    assert ":checkhealth sidecar" in seen["status"]
    assert "no-such-sidecar was not found" in seen["health"]
