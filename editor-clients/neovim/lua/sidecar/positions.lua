-- Neovim counts columns in bytes, and LSP in the encoding that a connection has negotiated.

local M = {}

--- Returns a function from a line and a byte column to an LSP position. The buffer need not be loaded.
function M.converter(buffer, encoding)
  local on_disk
  local function text_of(line)
    if vim.api.nvim_buf_is_loaded(buffer) then
      return vim.fn.getbufoneline(buffer, line + 1)
    end
    local name = vim.api.nvim_buf_get_name(buffer)
    on_disk = on_disk or vim.fn.filereadable(name) == 1 and vim.fn.readfile(name) or {}
    return on_disk[line + 1] or ''
  end
  return function(line, column)
    if encoding ~= 'utf-8' then
      column = vim.str_utfindex(text_of(line), encoding, column, false)
    end
    return { line = line, character = column }
  end
end

return M
