-- Tells sidecar of the other sources' diagnostics, which LSP would not show it.

local positions = require('sidecar.positions')
local server = require('sidecar.server')

local M = {}

local MOST_SENT = 1000

---@type table<integer, { client: integer, diagnostics: lsp.Diagnostic[] }>
local last_sent = {}

--- Servers also report on files that are not open, and to those no client is attached.
local function client_for(buffer)
  local file = vim.api.nvim_buf_is_valid(buffer) and server.file(buffer)
  if not file or vim.api.nvim_buf_is_loaded(buffer) then
    return file and server.attached(buffer)
  end
  return vim.iter(vim.lsp.get_clients({ name = 'sidecar' })):find(function(client)
    return client.root_dir and vim.fs.relpath(client.root_dir, file)
  end)
end

--- Errors first, in an order that does not depend on which source spoke last.
local function precedes(a, b)
  for _, field in ipairs({ 'severity', 'lnum', 'col', 'message' }) do
    if a[field] ~= b[field] then
      return a[field] < b[field]
    end
  end
  return false
end

local function collect(buffer, encoding)
  local others = vim.tbl_filter(function(found)
    return found.source ~= 'sidecar'
  end, vim.diagnostic.get(buffer))
  table.sort(others, precedes)
  local position = positions.converter(buffer, encoding)
  return vim.tbl_map(function(found)
    return {
      range = { start = position(found.lnum, found.col), ['end'] = position(found.end_lnum, found.end_col) },
      severity = found.severity,
      source = found.source,
      code = found.code,
      message = found.message,
    }
  end, vim.list_slice(others, 1, MOST_SENT))
end

function M.forward(buffer)
  local client = client_for(buffer)
  if not client then
    return
  end
  local report = { client = client.id, diagnostics = collect(buffer, client.offset_encoding) }
  if not vim.deep_equal(report, last_sent[buffer]) then
    last_sent[buffer] = report
    client:notify('sidecar/diagnostics', { uri = vim.uri_from_bufnr(buffer), diagnostics = report.diagnostics })
  end
end

function M.forget(buffer)
  last_sent[buffer] = nil
end

return M
