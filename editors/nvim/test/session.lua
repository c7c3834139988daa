-- A user's first session. The workspace and the model's replies are in editors/test/conftest.py.
local support = require("support")
local expect, wait_for = support.expect, support.wait_for
local severity = vim.diagnostic.severity

local FINDING = "getOrder returns any account's order"
local LOWERED = "Any account may be able to cancel an order"

support.load_plugin()
vim.lsp.config("crossguard", { init_options = { review_interval = 0 } })
vim.lsp.enable("crossguard")

local wanted, questions = nil, {}
vim.ui.select = function(items, options, choose)
  table.insert(questions, options.prompt)
  local format = options.format_item or tostring
  local choice = vim.iter(items):find(function(item)
    return vim.startswith(format(item), wanted)
  end)
  if not choice then
    table.insert(support.messages, { "Not on offer: " .. wanted, vim.tbl_map(format, items) })
  end
  choose(choice)
end

local function wait_for_lens(text)
  wait_for("the lens to say " .. text, function()
    for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(0, -1, 0, -1, { details = true })) do
      if vim.inspect({ mark[4].virt_text, mark[4].virt_lines }):find(text, 1, true) then
        return true
      end
    end
    -- Lenses are placed as the window is drawn.
    vim.cmd("redraw!")
  end)
end

local function wait_for_statusline(pattern)
  wait_for("the statusline to match " .. pattern, function()
    return vim.api.nvim_eval_statusline("%{v:lua.require'crossguard'.statusline()}", {}).str:find(pattern)
  end)
end

local function go_to(diagnostic)
  vim.api.nvim_win_set_cursor(0, { diagnostic.lnum + 1, diagnostic.col })
end

local function hover()
  vim.lsp.buf.hover()
  local window = wait_for("a hover", function()
    local preview = vim.b.lsp_floating_preview
    return preview and vim.api.nvim_win_is_valid(preview) and preview
  end)
  local text = support.text_of(vim.api.nvim_win_get_buf(window))
  vim.api.nvim_win_close(window, true)
  return text
end

local function report(subcommand)
  vim.cmd.Crossguard(subcommand)
  wait_for("the report", function()
    return vim.fn.bufname() == "crossguard://report"
  end)
  local text = support.text_of(0)
  vim.cmd.normal("q")
  return text
end

print("Opening a file runs the checks, and asks nothing.\n")
vim.cmd.edit("src/routes.ts")
local routes = vim.api.nvim_get_current_buf()
local gap = wait_for("the unresolved import", function()
  return support.diagnostic(routes, "Not seen: assertOwner")
end)
assert(gap.severity == severity.INFO)
wait_for_lens("Checks only")
wait_for_statusline("^Crossguard: checks only$")
assert(#questions == 0)

print("The watching of files is left to the server.\n")
local client = vim.lsp.get_clients({ name = "crossguard" })[1]
assert(not client.capabilities.workspace.didChangeWatchedFiles.dynamicRegistration)

print("A hover says why the import is unresolved.\n")
go_to(gap)
expect(hover():lower(), "unresolved")

print("A save asks for consent, and brings the model's findings.\n")
wanted = "Allow"
vim.cmd.write()
local finding = wait_for("the model's finding", function()
  return support.diagnostic(routes, FINDING)
end)
expect(questions[1], vim.env.ANTHROPIC_BASE_URL)
assert(finding.severity == severity.ERROR)
expect(finding.message, "orders.ts:6")
expect(support.underlined(finding), "getOrder")
wait_for_lens("Reviewed with")
wait_for_statusline("^Crossguard: <?%$0%.%d%d of %$2%.00$")

print("The finding that hinges on the import is lowered.\n")
local lowered = assert(support.diagnostic(routes, LOWERED))
assert(lowered.severity == severity.WARN)
expect(lowered.message, "cross-file-unverified")
go_to(lowered)
expect(hover(), "assertOwner")

print("The commands answer.\n")
expect(report("scope"), "getOrder")
expect(report("status"), "Spent today")
vim.cmd("Crossguard pause")
wait_for_statusline("paused")
vim.cmd("Crossguard pause")
wait_for_statusline("^Crossguard: <?%$")
local health = support.health()
expect(health, "answers at " .. vim.env.ANTHROPIC_BASE_URL)
expect(health, "Unresolved: 1 because")
expect(health, "src/routes.ts:3")
assert(not health:find("ERROR"), health)

local function follow(action, path, line)
  vim.cmd.buffer(routes)
  go_to(finding)
  wanted = action
  vim.lsp.buf.code_action()
  wait_for(("the cursor at %s:%d"):format(path, line), function()
    return vim.endswith(vim.api.nvim_buf_get_name(0), path) and vim.fn.line(".") == line
  end)
end

print("Actions land on the guard and on the defect, in other files.\n")
follow("Open the guard", "src/session.ts", 4)
follow("Open the defect", "src/db/orders.ts", 6)

print("A fix in the other file clears the finding.\n")
vim.api.nvim_set_current_line('  return pool.query("SELECT * FROM orders WHERE id = $1 AND account = $2", [id, account]);')
vim.cmd.write()
wait_for("the finding to go", function()
  return not support.diagnostic(nil, FINDING)
end)
assert(support.diagnostic(routes, LOWERED))

print("A file that appears on disk resolves the import.\n")
vim.fn.writefile({ "export async function assertOwner(account: string, id: string) {}" }, "src/policy.ts")
wait_for("the import to resolve", function()
  return not support.diagnostic(routes, "Not seen: assertOwner")
end)
