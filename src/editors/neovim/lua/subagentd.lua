-- A live list of agents over subagentd's socket, and its language server. Neovim 0.7 or later.
--
--   require("subagentd").setup()     :Subagents opens the list; <CR> opens the file under the cursor.

local uv = vim.uv or vim.loop
local M = { definitions = {}, unloaded = {}, diagnostics = {}, connected = false }

local PROTOCOL = 1
local STATUS, SUBSCRIBE = 1, 2 -- request ids
local options, list_buffer, language_server
local titles, rows = {}, {}

--- Every definition by name, each winner before those that it shadows.
function M.agents()
  local agents = vim.tbl_values(M.definitions)
  table.sort(agents, function(a, b)
    if a.name ~= b.name then
      return a.name < b.name
    end
    return a.state .. a.id < b.state .. b.id
  end)
  return agents
end

local function present(value)
  return value ~= vim.NIL and value or nil
end

--- The line of the diagnostic that a verdict names.
local function line_of(agent, host, verdict)
  for _, one in ipairs(M.diagnostics[agent.path] or {}) do
    if one.host == host and one.code == verdict.code and present(one.range) then
      return one.range.start.line + 1
    end
  end
end

--- A row for each verdict, since one tool can load a file that another shadows. Tools that agree share one.
local function add_rows(agent)
  local hosts, by_words = vim.tbl_keys(agent.verdicts), {}
  local place = present(agent.unit) and agent.unit ~= options.workspace and vim.fn.fnamemodify(agent.unit, ":~:.")
  table.sort(hosts)
  for _, host in ipairs(hosts) do
    local verdict = agent.verdicts[host]
    local words = verdict.outcome == "loads" and agent.description or verdict.reason
    local row = by_words[verdict.outcome .. words]
    if row then
      row[4] = row[4] .. ", " .. titles[host]
    else
      row = { agent.name, verdict.outcome, place or agent.scope, titles[host], words, path = present(agent.path) }
      row.line, by_words[verdict.outcome .. words] = line_of(agent, host, verdict), row
      table.insert(rows, row)
    end
  end
end

local function aligned_rows()
  local widths = { 0, 0, 0, 0 }
  for _, row in ipairs(rows) do
    for column, cell in ipairs(row) do
      row[column] = cell:gsub("%c", " ")
    end
    for column, width in ipairs(widths) do
      widths[column] = math.max(width, math.min(40, vim.api.nvim_strwidth(row[column])))
    end
  end
  return vim.tbl_map(function(row)
    local cells = {}
    for column, width in ipairs(widths) do
      cells[column] = row[column] .. (" "):rep(width - vim.api.nvim_strwidth(row[column]))
    end
    return table.concat(cells, "  ") .. "  " .. row[5]
  end, rows)
end

local function redraw()
  if list_buffer and vim.api.nvim_buf_is_valid(list_buffer) then
    rows = {}
    if M.connected then
      local agents, paths = M.agents(), vim.tbl_keys(M.unloaded)
      table.sort(paths)
      for _, path in ipairs(paths) do
        vim.list_extend(agents, M.unloaded[path])
      end
      for _, agent in ipairs(agents) do
        add_rows(agent)
      end
    end
    local lines = #rows > 0 and aligned_rows() or { M.connected and "No agents." or "Connecting to subagentd..." }
    vim.bo[list_buffer].modifiable = true
    vim.api.nvim_buf_set_lines(list_buffer, 0, -1, false, lines)
    vim.bo[list_buffer].modifiable = false
  end
end

local function send(pipe, id, method, params)
  if not pipe:is_closing() then
    pipe:write(vim.json.encode({ jsonrpc = "2.0", id = id, method = method, params = params }) .. "\n")
  end
end

local function subscribe(pipe, status)
  if status.protocol ~= PROTOCOL then
    local message = "subagentd: The daemon speaks protocol %s, and this plugin %s. Upgrade the older one."
    return vim.notify(message:format(status.protocol, PROTOCOL), vim.log.levels.WARN)
  end
  for _, host in ipairs(status.hosts) do
    titles[host.name] = host.title
  end
  local env = vim.empty_dict()
  for _, name in ipairs(status.variables) do
    env[name] = vim.env[name]
  end
  send(pipe, SUBSCRIBE, "subscribe", { workspace = options.workspace, project = true, env = env })
end

local function by_path(items)
  local groups = {}
  for _, item in ipairs(items) do
    if present(item.path) then
      groups[item.path] = groups[item.path] or {}
      table.insert(groups[item.path], item)
    end
  end
  return groups
end

local function take_snapshot(snapshot)
  M.definitions, M.connected = {}, true
  M.unloaded, M.diagnostics = by_path(snapshot.unloaded), by_path(snapshot.diagnostics)
  for _, definition in ipairs(vim.list_extend(snapshot.effective, snapshot.shadowed)) do
    M.definitions[definition.id] = definition
  end
end

local function apply(events)
  for _, event in ipairs(events) do
    if event.definition then
      M.definitions[event.definition.id] = event.type ~= "removed" and event.definition or nil
    elseif event.type == "unloaded" and present(event.path) then
      M.unloaded[event.path] = #event.definitions > 0 and event.definitions or nil
    elseif event.type == "diagnostics" and present(event.path) then
      M.diagnostics[event.path] = #event.diagnostics > 0 and event.diagnostics or nil
    end
  end
end

local function receive(pipe, message)
  if message.error then
    return vim.notify("subagentd: " .. message.error.message, vim.log.levels.WARN)
  elseif message.id == STATUS then
    return subscribe(pipe, message.result)
  elseif message.id == SUBSCRIBE then
    take_snapshot(message.result)
  elseif message.method == "changed" then
    apply(message.params.events)
  end
  redraw()
  vim.api.nvim_exec_autocmds("User", { pattern = "SubagentdChanged", modeline = false })
end

local function follow(socket_path)
  local pipe, pieces = uv.new_pipe(false), {}
  local function try_again()
    pipe:close()
    vim.schedule(function() -- after the lines that are already scheduled
      M.connected = false
      redraw()
      vim.defer_fn(function() follow(socket_path) end, 500)
    end)
  end

  pipe:connect(socket_path, function(failure)
    if failure then
      return try_again()
    end
    send(pipe, STATUS, "status")
    pipe:read_start(function(_, chunk)
      if not chunk then
        return try_again()
      end
      for piece, line_end in chunk:gmatch("([^\n]*)(\n?)") do
        table.insert(pieces, piece)
        if line_end ~= "" then
          local line = table.concat(pieces)
          pieces = {}
          vim.schedule(function() receive(pipe, vim.json.decode(line)) end)
        end
      end
    end)
  end)
end

local function open_list()
  if list_buffer and vim.api.nvim_buf_is_valid(list_buffer) then
    vim.api.nvim_buf_delete(list_buffer, { force = true })
  end
  list_buffer = vim.api.nvim_create_buf(false, true)
  vim.bo[list_buffer].bufhidden = "wipe"
  vim.cmd("botright sbuffer " .. list_buffer)
  vim.cmd("setlocal nowrap")
  vim.keymap.set("n", "<CR>", function()
    local row = rows[vim.fn.line(".")]
    if row and row.path then
      vim.cmd("wincmd p")
      vim.cmd(("edit %s %s"):format(row.line and "+" .. row.line or "", vim.fn.fnameescape(row.path)))
    end
  end, { buffer = list_buffer })
  redraw()
end

--- `command` is the path of subagentd; `workspace` defaults to the current folder.
function M.setup(given)
  options = vim.tbl_extend("force", { command = "subagentd", workspace = vim.fn.getcwd() }, given or {})

  -- The language server starts the daemon when none runs, and is silent on files that are not agents or settings.
  local config = { name = "subagentd", cmd = { options.command, "lsp" }, root_dir = options.workspace }
  if vim.lsp.start then
    language_server = vim.lsp.start(config, { attach = false })
  else
    language_server = vim.lsp.start_client(config)
  end
  vim.api.nvim_create_autocmd("FileType", {
    pattern = { "markdown", "toml", "json", "jsonc" },
    callback = function(event) vim.lsp.buf_attach_client(event.buf, language_server) end,
  })

  follow(vim.fn.systemlist({ options.command, "socket-path" })[1])
  vim.api.nvim_create_user_command("Subagents", open_list, {})
end

return M
