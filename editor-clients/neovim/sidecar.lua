-- Connects Neovim 0.11 or later to sidecar, and tells it of the other servers' diagnostics.
-- Copy this file to ~/.config/nvim/plugin/.

vim.lsp.config('sidecar', { cmd = { 'sidecar', 'lsp' }, root_markers = { '.git' } })
vim.lsp.enable('sidecar')

local function forward(buffer)
  for _, client in ipairs(vim.lsp.get_clients({ name = 'sidecar', bufnr = buffer })) do
    -- An event holds one server's diagnostics, and sidecar wants the file's whole list.
    local diagnostics = vim.tbl_map(function(found)
      return {
        range = {
          start = { line = found.lnum, character = found.col },
          ['end'] = { line = found.end_lnum, character = found.end_col },
        },
        severity = found.severity,
        source = found.source,
        code = found.code,
        message = found.message,
      }
    end, vim.diagnostic.get(buffer))
    client:notify('sidecar/diagnostics', { uri = vim.uri_from_bufnr(buffer), diagnostics = diagnostics })
  end
end

-- LspAttach covers the errors that were shown before sidecar had started.
vim.api.nvim_create_autocmd({ 'DiagnosticChanged', 'LspAttach' }, {
  group = vim.api.nvim_create_augroup('sidecar', {}),
  callback = function(event)
    forward(event.buf)
  end,
})
