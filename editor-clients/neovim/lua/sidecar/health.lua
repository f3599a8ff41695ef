-- :checkhealth sidecar

local server = require('sidecar.server')
local status = require('sidecar.status')

local M = {}

local PATIENCE_MS = 30000

local function ask_status()
  local client = server.client()
  vim.wait(PATIENCE_MS, function()
    return not client or client.initialized or client:is_stopped()
  end)
  if not (client and client.initialized) then
    return nil, 'the server did not start'
  end
  local params = { project = client.root_dir or vim.fn.getcwd() }
  local reply, problem = client:request_sync('sidecar/status', params, PATIENCE_MS)
  return reply and reply.result, reply and reply.err and reply.err.message or problem
end

function M.check()
  vim.health.start('sidecar')
  if vim.fn.has('nvim-0.11') == 0 then
    return vim.health.error('Neovim 0.11 or later is needed')
  end
  local missing = server.missing_program()
  if missing then
    return vim.health.error(missing .. ' was not found', 'Install it, or give its full path: :help sidecar-setup')
  end
  local current, problem = ask_status()
  if not current then
    return vim.health.error('No answer: ' .. tostring(problem), 'Run `sidecar doctor` in a terminal')
  end
  vim.health.ok(('The daemon answers: version %s, home %s'):format(current.version, current.home))
  vim.health.info(status.describe(current))
  if current.paused then
    vim.health.warn('Capture is paused', 'Run :Sidecar resume')
  end
  for _, warning in ipairs(current.problems) do
    vim.health.warn(warning)
  end
end

return M
