---@type vim.lsp.Config
return {
  cmd = { 'sidecar', 'lsp' },
  -- With `root_markers` it would attach to help pages and unnamed buffers too.
  root_dir = function(buffer, attach)
    if require('sidecar.server').file(buffer) then
      attach(vim.fs.root(buffer, '.git'))
    end
  end,
  -- Left to the server, these would open files in the sidecar home, and record code with no comment.
  commands = {
    ['sidecar.showMemory'] = function(command)
      require('sidecar').show(command.arguments[1].id, command.arguments[1].project)
    end,
    ['sidecar.showFileMemories'] = function(command)
      require('sidecar').file(vim.uri_to_fname(command.arguments[1].uri))
    end,
    ['sidecar.rememberRange'] = function(command)
      require('sidecar').remember(nil, command.arguments[1].range)
    end,
  },
}
