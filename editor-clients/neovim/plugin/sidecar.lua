if vim.g.loaded_sidecar then
  return
end
vim.g.loaded_sidecar = true

if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('sidecar needs Neovim 0.11 or later', vim.log.levels.WARN)
  return
end

vim.api.nvim_create_user_command('Sidecar', function(command)
  require('sidecar.command').run(command)
end, {
  desc = "Search and add to the project's memory",
  nargs = '*',
  range = true,
  complete = function(lead, line)
    return require('sidecar.command').complete(lead, line)
  end,
})

local group = vim.api.nvim_create_augroup('sidecar', {})

-- LspAttach covers the errors that were shown before sidecar had started.
vim.api.nvim_create_autocmd({ 'DiagnosticChanged', 'LspAttach' }, {
  group = group,
  callback = function(event)
    require('sidecar.diagnostics').forward(event.buf)
  end,
})

vim.api.nvim_create_autocmd({ 'LspDetach', 'BufWipeout' }, {
  group = group,
  callback = function(event)
    require('sidecar.diagnostics').forget(event.buf)
  end,
})

-- Not on a timer, which would restart a daemon that the user had stopped.
vim.api.nvim_create_autocmd({ 'LspAttach', 'BufWritePost' }, {
  group = group,
  callback = function(event)
    require('sidecar.status').refresh(event.buf)
  end,
})

vim.lsp.enable('sidecar')
