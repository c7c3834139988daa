-- The plugin starts the server for Vue, Svelte and Astro files.
local support = require("support")

support.load_plugin()
vim.lsp.enable("crossguard")
for _, suffix in ipairs({ "vue", "svelte", "astro" }) do
  vim.cmd.edit("Note." .. suffix)
  local found = support.wait_for("a finding in the " .. suffix .. " file", function()
    return vim.diagnostic.get(0)[1]
  end)
  assert(found.code == "xss")
end
