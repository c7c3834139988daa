-- With only a query helper open, an injection shows once it is saved, and goes with its mend.
local support = require("support")

local function save_query(line)
  vim.api.nvim_buf_set_lines(0, 5, 6, true, { "  " .. line })
  vim.cmd.write()
end

support.load_plugin()
vim.lsp.enable("crossguard")
vim.cmd.edit("src/db/orders.ts")
support.wait_for("the index", function()
  return require("crossguard").statusline():find("checks only")
end)
assert(not support.diagnostic(0, "SQL"))

save_query('return pool.query("SELECT * FROM orders WHERE id = " + id);')
local found = support.wait_for("the injection", function()
  return support.diagnostic(0, "SQL")
end)
assert(found.severity == vim.diagnostic.severity.ERROR and found.lnum == 5)
support.expect(found.message, "reached from src/routes.ts:9")
assert(vim.fn.bufloaded("src/routes.ts") == 0)

save_query('return pool.query("SELECT * FROM orders WHERE id = $1", [id]);')
support.wait_for("the injection to go", function()
  return not support.diagnostic(nil, "SQL")
end)
