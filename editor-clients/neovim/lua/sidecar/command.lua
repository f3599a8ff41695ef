-- The :Sidecar command.

local M = {}

local NAMES = { 'search', 'remember', 'file', 'pause', 'resume', 'status' }

function M.run(command)
  local sidecar = require('sidecar')
  local name, text = command.args:match('^(%S*)%s*(.*)$')
  if name == 'search' then
    sidecar.search(text)
  elseif name == 'remember' then
    local lines = { start = { line = command.line1 - 1, character = 0 }, ['end'] = { line = command.line2, character = 0 } }
    sidecar.remember(text, command.range > 0 and lines or nil)
  elseif name == '' or vim.list_contains(NAMES, name) then
    sidecar[name == '' and 'status' or name]()
  else
    vim.notify('sidecar: expected one of ' .. table.concat(NAMES, ', '), vim.log.levels.ERROR)
  end
end

function M.complete(lead, line)
  if line:match('Sid%a*%s+%S+%s') then
    return {}
  end
  return vim.tbl_filter(function(name)
    return vim.startswith(name, lead)
  end, NAMES)
end

return M
