-- A live list of agents over subagentd's socket, and its language server. Neovim 0.7 or later.
--
--   require("subagentd").setup()     :Subagents opens the list; <CR> opens the file under the cursor.

local uv = vim.uv or vim.loop
local M = { definitions = {}, diagnostics = {}, connected = false }

local PROTOCOL = 1
local STATUS, SUBSCRIBE = 1, 2 -- request ids
local options, list_buffer, language_server
local known_hosts, rows = {}, {}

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

local function title(host)
  return known_hosts[host] and known_hosts[host].title or host
end

local function state_in(agent, host)
  return vim.tbl_contains(agent.merged_in or {}, host) and "merged" or agent.hosts[host]
end

--- A row for each verdict on each definition, since one tool can load a file that another shadows.
local function add_agent_rows()
  for _, agent in ipairs(M.agents()) do
    for _, state in ipairs({ "effective", "merged", "shadowed" }) do
      local hosts = vim.tbl_filter(function(host) return state_in(agent, host) == state end, vim.tbl_keys(agent.hosts))
      if #hosts > 0 then
        table.sort(hosts)
        local tools = table.concat(vim.tbl_map(title, hosts), ", ")
        table.insert(rows, { agent.name, state, agent.scope, tools, agent.description, path = present(agent.path) })
      end
    end
  end
end

local function verdict(diagnostic)
  if diagnostic.code == "host-fails" then
    return "fatal"
  elseif diagnostic.code == "inactive" or diagnostic.code == "misplaced" then
    return diagnostic.code
  end
  return diagnostic.severity == "error" and "rejected" or nil
end

--- A row for each reason why a tool does not load a file.
local function add_problem_rows()
  local paths = vim.tbl_keys(M.diagnostics)
  table.sort(paths)
  for _, path in ipairs(paths) do
    for _, one in ipairs(M.diagnostics[path]) do
      if verdict(one) and not one.ignored then
        local name, line = vim.fn.fnamemodify(path, ":t"), present(one.range) and one.range.start.line + 1
        table.insert(rows, { name, verdict(one), "", title(one.host), one.message, path = path, line = line })
      end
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
      add_agent_rows()
      add_problem_rows()
    end
    local lines = #rows > 0 and aligned_rows() or { M.connected and "No agents." or "Connecting to subagentd..." }
    vim.bo[list_buffer].modifiable = true
    vim.api.nvim_buf_set_lines(list_buffer, 0, -1, false, lines)
    vim.bo[list_buffer].modifiable = false
  end
end

--- A daemon of release 0.1 does not name its variables. It gets those that point to a folder, and picks its own.
local function folder_variables()
  return vim.tbl_filter(function(name)
    local ending = name:match("[^_]*$")
    return vim.tbl_contains({ "HOME", "DIR", "CONFIG", "DATA" }, ending) and (vim.env[name] or ""):match("^[/~.]")
  end, vim.tbl_keys(vim.fn.environ()))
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
  for _, host in ipairs(status.hosts or {}) do
    known_hosts[host.name] = host
  end
  local env = vim.empty_dict()
  for _, name in ipairs(status.variables or folder_variables()) do
    env[name] = vim.env[name]
  end
  send(pipe, SUBSCRIBE, "subscribe", { workspace = options.workspace, env = env })
end

local function take_snapshot(snapshot)
  M.definitions, M.diagnostics, M.connected = {}, {}, true
  for _, definition in ipairs(vim.list_extend(snapshot.effective, snapshot.shadowed)) do
    M.definitions[definition.id] = definition
  end
  for _, diagnostic in ipairs(snapshot.diagnostics) do
    if present(diagnostic.path) then
      M.diagnostics[diagnostic.path] = M.diagnostics[diagnostic.path] or {}
      table.insert(M.diagnostics[diagnostic.path], diagnostic)
    end
  end
end

local function apply(events)
  for _, event in ipairs(events) do
    if event.definition then
      M.definitions[event.definition.id] = event.type ~= "removed" and event.definition or nil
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
