-- What a user can ask for. See `:help sidecar`.

local preview = require('sidecar.preview')
local server = require('sidecar.server')
local status = require('sidecar.status')

local M = { statusline = status.line }

local MOST_LISTED = 50

local function say(message)
  vim.notify('sidecar: ' .. message)
end

local function with_text(given, prompt, use)
  if given and given ~= '' then
    return use(given)
  end
  vim.ui.input({ prompt = prompt }, function(typed)
    if typed and vim.trim(typed) ~= '' then
      use(typed)
    end
  end)
end

local function label(memory)
  local note = type(memory.note) == 'string' and (' (%s)'):format(memory.note) or '' -- Null may be vim.NIL.
  return (('[%s] %s%s'):format(memory.kind, memory.title, note):gsub('%c', ' '))
end

local function pick(memories, notices, project, when_empty)
  vim.iter(notices):each(say)
  if #memories == 0 then
    return say(when_empty)
  end
  vim.ui.select(memories, { prompt = 'Memories', kind = 'sidecar', format_item = label }, function(chosen)
    if chosen then
      M.show(chosen.id, project)
    end
  end)
end

---@param query? string Asked for if absent.
function M.search(query)
  local project = server.project()
  with_text(query, 'Search memories: ', function(text)
    server.request('sidecar/recall', { query = text, project = project }, function(result)
      pick(result.hits, result.notices, project, 'nothing found')
    end)
  end)
end

---@param sentence? string Asked for if absent.
---@param range? lsp.Range Code to keep with it. The server quotes it, and knows what in the file is secret.
function M.remember(sentence, range)
  local project, file = server.project(), server.file()
  local buffer = vim.api.nvim_get_current_buf()
  local function confirm(written)
    say((written.changed and 'remembered: ' or 'already known: ') .. written.title)
    status.refresh(buffer)
  end
  with_text(sentence, 'Remember: ', function(text)
    if range then
      local argument = { uri = vim.uri_from_bufnr(buffer), range = range, text = text }
      server.request('workspace/executeCommand', { command = 'sidecar.rememberRange', arguments = { argument } }, confirm)
    else
      server.request('sidecar/record', { text = text, files = { file }, project = project }, confirm)
    end
  end)
end

---@param path? string By default, the current file.
function M.file(path)
  path = path or server.file()
  if not path then
    return say('this buffer is not a file')
  end
  local project = vim.fs.dirname(path)
  server.request('sidecar/lookup', { file = path, limit = MOST_LISTED, project = project }, function(result)
    pick(result.memories, result.notices, project, 'no memories of this file')
  end)
end

function M.show(id, project)
  project = project or server.project()
  server.request('sidecar/page', { id = id, project = project }, function(page)
    preview.open(page.markdown, project)
  end)
end

local function switch(method)
  server.request(method, vim.empty_dict(), function(result)
    status.set_paused(result.paused)
    say(result.paused and 'capture is paused, for every editor and agent' or 'capture is on')
  end)
end

function M.pause()
  switch('sidecar/pause')
end

function M.resume()
  switch('sidecar/resume')
end

function M.status()
  local buffer = vim.api.nvim_get_current_buf()
  server.request('sidecar/status', { project = server.project() }, function(current)
    status.note(buffer, current)
    say(table.concat(vim.list_extend({ status.describe(current) }, current.problems), '\n'))
  end)
end

return M
