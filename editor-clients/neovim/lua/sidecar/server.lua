-- Asking `sidecar lsp`, from any buffer.

local M = {}

local POLL_MS = 20

function M.attached(buffer)
  return vim.lsp.get_clients({ name = 'sidecar', bufnr = buffer })[1]
end

---@return string? path Nil for a terminal, a help page, an unnamed buffer and the like.
function M.file(buffer)
  buffer = buffer or 0
  local name = vim.api.nvim_buf_get_name(buffer)
  return vim.bo[buffer].buftype == '' and name ~= '' and not name:find('://') and name or nil
end

--- A folder in the project that a buffer belongs to.
function M.project(buffer)
  local file = M.file(buffer)
  return vim.b[buffer or 0].sidecar_project or file and vim.fs.dirname(file) or vim.fn.getcwd()
end

--- The program, if it is configured as a list and cannot be found.
function M.missing_program()
  local command = vim.lsp.config.sidecar.cmd
  return type(command) == 'table' and vim.fn.executable(command[1]) == 0 and command[1] or nil
end

--- Requests name their project, so any client will do. It may not be initialized yet.
function M.client()
  local client = M.attached(0) or vim.lsp.get_clients({ name = 'sidecar' })[1]
  if client or M.missing_program() then
    return client
  end
  local config = vim.deepcopy(vim.lsp.config.sidecar)
  config.root_dir = vim.fs.root(M.project(), '.git')
  return vim.lsp.get_client_by_id(vim.lsp.start(config, { attach = false }))
end

local function fail(message)
  vim.notify('sidecar: ' .. message:gsub('^sidecar: ', ''), vim.log.levels.ERROR)
end

--- Never blocks. A failure is shown to the user, and `on_result` is then not called.
function M.request(method, params, on_result)
  local client = M.client()
  local function send()
    if not client or client:is_stopped() then
      fail('the server is not running; see :checkhealth sidecar')
    elseif not client.initialized then
      vim.defer_fn(send, POLL_MS)
    else
      client:request(method, params, function(problem, result)
        if problem then
          return fail(problem.message)
        end
        on_result(result)
      end)
    end
  end
  send()
end

return M
