-- What the daemon last said of itself, kept so that drawing a status line asks nothing.

local server = require('sidecar.server')

local M = {}

local is_paused = false
---@type table<integer, integer> By client, and so by project.
local counts = {}

function M.line()
  local client = server.attached(0)
  if not client then
    return ''
  end
  return vim.trim('sidecar ' .. (is_paused and 'paused' or counts[client.id] or ''))
end

function M.describe(status)
  return ('%d %s in %s; capture is %s; the model is %s'):format(
    status.memories,
    status.memories == 1 and 'memory' or 'memories',
    type(status.project) == 'table' and status.project.root or 'the user scope',
    status.paused and 'paused' or 'on',
    status.model.state
  )
end

function M.set_paused(paused)
  is_paused = paused
  vim.cmd.redrawstatus({ bang = true })
end

function M.note(buffer, status)
  local client = server.attached(buffer)
  if client then
    counts[client.id] = status.memories
  end
  M.set_paused(status.paused)
end

--- Nobody asked for this, so a failure is not shown.
function M.refresh(buffer)
  local client = server.attached(buffer)
  if client then
    client:request('sidecar/status', { project = server.project(buffer) }, function(_, status)
      if status then
        M.note(buffer, status)
      end
    end, buffer)
  end
end

return M
