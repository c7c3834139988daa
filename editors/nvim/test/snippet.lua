-- With no plugin, the README's snippet shows the SQL injection in each file.
local support = require("support")

dofile(vim.env.SNIPPET)
for path in vim.gsplit(vim.env.INJECTIONS, " ") do
  vim.cmd.edit(path)
  local found = support.wait_for("an SQL injection in " .. path, function()
    return support.diagnostic(0, "SQL")
  end)
  assert(found.severity == vim.diagnostic.severity.ERROR)
  print(("%s:%d %s\n"):format(path, found.lnum + 1, found.message))
end
