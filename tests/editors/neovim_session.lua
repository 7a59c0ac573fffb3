-- Someone opens a broken agent, sees why, applies the fix, saves, and watches the list follow.

local function wait_for(what, condition)
  assert(vim.wait(60000, condition, 20), "timed out waiting for " .. what)
end

local function session()
  local subagentd = require("subagentd")
  subagentd.setup({ command = vim.env.SUBAGENTD_COMMAND })
  vim.cmd("Subagents")
  local list = vim.api.nvim_get_current_buf()
  local function listed(pattern)
    return function() return table.concat(vim.api.nvim_buf_get_lines(list, 0, -1, false), "\n"):match(pattern) ~= nil end
  end
  wait_for("the first list", listed("^fine%s+blocked%s+project%s+VT Code%s+Another file"))
  assert(listed("\nbroken%S*%s+rejected%s+project%s+VT Code%s+[^\n]*unquoted colon")(), "the broken file is not listed")
  assert(listed("\nmoved%s+loads%s+user%s+Claude Code%s")(), "CLAUDE_CONFIG_DIR did not reach the daemon")
  assert(listed("\nnested%s+loads%s+web%s+Claude Code%s")(), "the other package is not listed")
  assert(not vim.wo.wrap, "the list wraps")

  vim.fn.search("rejected")
  vim.cmd("normal \r")
  assert(vim.fn.expand("%:t") == "broken.md" and vim.fn.line(".") == 3 and vim.wo.wrap, "<CR> did not open the place")
  local function syntax_error()
    return vim.tbl_filter(function(one) return one.code == "syntax" end, vim.diagnostic.get(0))[1]
  end
  wait_for("the diagnostic", function() return syntax_error() ~= nil end)
  local diagnostic = syntax_error()
  assert(diagnostic.message:match("unquoted colon"), diagnostic.message)
  assert(vim.fn.getline(diagnostic.lnum + 1):sub(diagnostic.col + 1, diagnostic.end_col) == ":", vim.inspect(diagnostic))

  vim.ui.select = function(items, _, choose) choose(items[1], 1) end
  vim.api.nvim_win_set_cursor(0, { diagnostic.lnum + 1, diagnostic.col })
  vim.lsp.buf.code_action()
  wait_for("the fix", function() return vim.fn.getline(3) == 'description: "😀 Use: it"' end)
  wait_for("the diagnostic to clear before saving", function() return #vim.diagnostic.get(0) == 0 end)
  vim.cmd("write")
  wait_for("the list to follow", listed("^broken%s+loads%s+project%s+VT Code%s+😀 Use: it\nfine"))

  vim.fn.system({ vim.env.SUBAGENTD_COMMAND, "stop" })
  os.remove(".vtcode/agents/fine.md")
  wait_for("the list to outlive the daemon", listed("Use: it\nmoved[^\n]*\nnested[^\n]*$"))
end

local ok, failure = pcall(session)
io.stdout:write(ok and "all steps passed\n" or failure .. "\n")
vim.cmd(ok and "qall!" or "cquit")
