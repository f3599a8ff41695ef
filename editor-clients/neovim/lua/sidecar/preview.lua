-- One window that shows a memory.

local M = {}

local MOST_LINES = 20

local function find_window()
  return vim.iter(vim.api.nvim_tabpage_list_wins(0)):find(function(window)
    return vim.b[vim.api.nvim_win_get_buf(window)].sidecar_project
  end)
end

function M.open(markdown, project)
  local lines = vim.split(markdown, '\r?\n', { trimempty = true })
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, lines)
  vim.b[buffer].sidecar_project = project
  vim.bo[buffer].modifiable = false
  vim.bo[buffer].bufhidden = 'wipe'
  vim.keymap.set('n', 'q', '<Cmd>close<CR>', { buffer = buffer, nowait = true })

  local window = find_window() or vim.api.nvim_open_win(buffer, false, { split = 'below' })
  vim.api.nvim_win_set_buf(window, buffer)
  vim.api.nvim_win_set_height(window, math.min(#lines + 1, MOST_LINES))
  vim.api.nvim_set_current_win(window)
  vim.bo[buffer].filetype = 'markdown'
  pcall(vim.treesitter.start, buffer) -- Some builds come without parsers.
end

return M
