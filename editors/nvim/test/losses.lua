-- A review of the changed files shows a lost guard and a lost owner's condition, each until it is back.
local support = require("support")

support.load_plugin()
vim.lsp.enable("crossguard")
vim.cmd("Crossguard changed")
for _, title in ipairs({ "GET /invoices/export has lost its guard", "no longer ties invoice to the caller" }) do
  local found = support.wait_for(title, function()
    return support.diagnostic(nil, title)
  end)
  assert(found.severity == vim.diagnostic.severity.ERROR)
end

vim.cmd.edit("src/app.ts")
vim.cmd([[%s/"\/invoices\/export", /&requireSession, /]])
vim.cmd.write()
support.wait_for("the guard to be back", function()
  return not support.diagnostic(nil, "lost its guard")
end)
