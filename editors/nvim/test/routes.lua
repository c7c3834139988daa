-- Each handler has a lens, and the quickfix list leads to it.
local support = require("support")

support.load_plugin()
vim.lsp.enable("crossguard")
vim.cmd.edit("src/routes/invoices.ts")
support.wait_for("the lens of a route", function()
  vim.cmd("redraw!")
  return vim.inspect(vim.api.nvim_buf_get_extmarks(0, -1, 0, -1, { details = true })):find("GET /", 1, true)
end)

vim.cmd.edit("src/app.ts")
vim.cmd("Crossguard routes")
local first = support.wait_for("the quickfix list", function()
  return vim.fn.getqflist()[1]
end)
support.expect(first.text, "GET /")
support.expect(first.text, "requireSession · reads invoice")
vim.cmd.cfirst()
support.expect(vim.api.nvim_buf_get_name(0), "src/routes/invoices.ts")
support.expect(vim.api.nvim_get_current_line(), "req, res)")
