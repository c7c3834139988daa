-- With no file open: review the project, open a finding from the list, and apply its fix.
local support = require("support")

support.load_plugin()
vim.lsp.enable("crossguard")
vim.cmd("Crossguard workspace")
local first = support.wait_for("the quickfix list", function()
  return vim.fn.getqflist()[1]
end)
assert(first.type == "E" and #vim.fn.getqflist() == 1)
support.expect(first.text, "raw SQL in searchInvoices · GET /invoices/search")

vim.cmd.cfirst()
support.expect(vim.api.nvim_buf_get_name(0), "src/db/invoices/queries.ts")
support.expect(vim.api.nvim_get_current_line(), "pool.query(sql")
support.wait_for("the finding in its buffer", function()
  return #vim.lsp.get_clients({ bufnr = 0 }) == 1 and support.diagnostic(0, "raw SQL")
end)
assert(#vim.lsp.get_clients({ name = "crossguard" }) == 1)

local chosen
vim.ui.select = function(items, options, choose)
  chosen = vim.iter(items):find(function(item)
    return vim.startswith(options.format_item(item), "Fix: ")
  end) or false
  choose(chosen or nil)
end
vim.fn.confirm = function()
  return 1
end
-- The server gives the other actions alone if the second review of the fix takes long.
repeat
  chosen = nil
  vim.lsp.buf.code_action()
  support.wait_for("the code actions", function()
    return chosen ~= nil
  end)
until chosen
support.wait_for("the bound value", function()
  return support.text_of(0):find("customer = $2", 1, true)
end)
support.wait_for("an empty list", function()
  return #vim.fn.getqflist() == 0
end)

vim.cmd.undo()
support.wait_for("the finding to be back", function()
  return #vim.fn.getqflist() == 1
end)
