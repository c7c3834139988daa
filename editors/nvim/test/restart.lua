-- After workspace.lua, a new Neovim has the project's findings without a review being asked for.
local support = require("support")

support.load_plugin()
vim.lsp.enable("crossguard")
vim.cmd.edit("src/session.ts")
support.wait_for("the finding of a closed file", function()
  return support.diagnostic(nil, "raw SQL")
end)
vim.cmd("Crossguard findings")
support.wait_for("the quickfix list", function()
  return vim.fn.getqflist()[1]
end)
support.expect(table.concat(support.messages), "Checked 7 files of example: 1 error.")
