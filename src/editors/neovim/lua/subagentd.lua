-- A live list of agents over subagentd's socket, and its language server. Neovim 0.7 or later.
--
--   require("subagentd").setup()     :Subagents opens the list; <CR> opens the file under the cursor.

local uv = vim.uv or vim.loop
local M = { definitions = {}, connected = false }

local options, list_buffer, language_server
local VARIABLES = {
  "HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "DEEPAGENTS_HOME",
  "VTCODE_CONFIG", "VTCODE_DATA", "VTCODE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME",
}

--- Every definition by name, each winner before those that it shadows.
function M.agents()
  local agents = vim.tbl_values(M.definitions)
  local function key(agent)
    return table.concat({ agent.name, agent.state, agent.id }, "\1")
  end
  table.sort(agents, function(a, b) return key(a) < key(b) end)
  return agents
end

local function redraw()
  if list_buffer and vim.api.nvim_buf_is_valid(list_buffer) then
    local lines = vim.tbl_map(function(agent)
      return (("%-24s %-10s %-8s %s"):format(agent.name, agent.state, agent.scope, agent.description):gsub("%c", " "))
    end, M.agents())
    vim.bo[list_buffer].modifiable = true
    vim.api.nvim_buf_set_lines(list_buffer, 0, -1, false, lines)
    vim.bo[list_buffer].modifiable = false
  end
  vim.api.nvim_exec_autocmds("User", { pattern = "SubagentdChanged", modeline = false })
end

local function receive(message)
  if message.error then
    vim.notify("subagentd: " .. message.error.message, vim.log.levels.WARN)
  elseif message.result then -- the snapshot replaces whatever we knew
    M.definitions, M.connected = {}, true
    for _, definition in ipairs(vim.list_extend(message.result.effective, message.result.shadowed)) do
      M.definitions[definition.id] = definition
    end
  elseif message.method == "changed" then
    for _, event in ipairs(message.params.events) do
      if event.definition then
        M.definitions[event.definition.id] = event.type ~= "removed" and event.definition or nil
      end
    end
  end
  redraw()
end

local function follow(socket_path)
  local pipe, pending = uv.new_pipe(false), ""
  local function try_again()
    M.connected = false
    pipe:close()
    vim.defer_fn(function() follow(socket_path) end, 500)
  end
  local env = {}
  for _, name in ipairs(VARIABLES) do
    env[name] = vim.env[name]
  end
  local params = { workspace = options.workspace, env = env }
  local request = vim.json.encode({ jsonrpc = "2.0", id = 1, method = "subscribe", params = params })

  pipe:connect(socket_path, function(failure)
    if failure then
      return try_again()
    end
    pipe:write(request .. "\n")
    pipe:read_start(function(_, chunk)
      if not chunk then
        return try_again()
      end
      local lines = vim.split(pending .. chunk, "\n", { plain = true })
      pending = table.remove(lines)
      for _, line in ipairs(lines) do
        vim.schedule(function() receive(vim.json.decode(line)) end)
      end
    end)
  end)
end

local function open_list()
  list_buffer = vim.api.nvim_create_buf(false, true)
  vim.bo[list_buffer].bufhidden = "wipe"
  vim.cmd("botright sbuffer " .. list_buffer)
  vim.keymap.set("n", "<CR>", function()
    local agent = M.agents()[vim.fn.line(".")]
    if agent then
      vim.cmd("wincmd p | edit " .. vim.fn.fnameescape(agent.path))
    end
  end, { buffer = list_buffer })
  redraw()
end

--- `command` is the path of subagentd; `workspace` defaults to the current folder.
function M.setup(given)
  options = vim.tbl_extend("force", { command = "subagentd", workspace = vim.fn.getcwd() }, given or {})

  -- The language server starts the daemon when none runs, and is silent on files that are not agents.
  local config = { name = "subagentd", cmd = { options.command, "lsp" }, root_dir = options.workspace }
  if vim.lsp.start then
    language_server = vim.lsp.start(config, { attach = false })
  else
    language_server = vim.lsp.start_client(config)
  end
  vim.api.nvim_create_autocmd("FileType", {
    pattern = { "markdown", "toml" },
    callback = function(event) vim.lsp.buf_attach_client(event.buf, language_server) end,
  })

  follow(vim.fn.systemlist({ options.command, "socket-path" })[1])
  vim.api.nvim_create_user_command("Subagents", open_list, {})
end

return M
