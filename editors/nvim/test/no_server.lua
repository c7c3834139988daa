-- What needs no server works, and the rest says what is missing.
local support = require("support")
local plugin = support.load_plugin()

vim.lsp.config("crossguard", { cmd = { "no-such-crossguard", "serve" }, init_options = { api_key = "hush" } })
vim.cmd.edit("src/routes.ts")

assert(require("crossguard").statusline() == "")
assert(vim.deep_equal(vim.fn.getcompletion("Crossguard s", "cmdline"), { "scope", "status" }))
vim.cmd("Crossguard review")
support.expect(support.messages[1], ":checkhealth crossguard")
vim.cmd("Crossguard revue")
support.expect(support.messages[2], "Use one of: allow, cancel, changed")

local health = support.health()
support.expect(health, 'vim.lsp.enable("crossguard")')
support.expect(health, "no-such-crossguard was not found")
support.expect(health, "pipx install")
support.expect(health, "init_options holds your key")
assert(not health:find("hush"))

-- The tags are made in a copy, as a plugin manager would make them in place.
local copy = vim.fn.tempname()
vim.fn.mkdir(copy .. "/doc", "p")
assert(vim.uv.fs_copyfile(plugin .. "/doc/crossguard.txt", copy .. "/doc/crossguard.txt"))
vim.cmd.helptags(copy .. "/doc")
vim.opt.runtimepath:append(copy)
vim.cmd.help(":Crossguard")
for _, name in ipairs(vim.fn.getcompletion("Crossguard ", "cmdline")) do
  assert(vim.fn.search([[^:Crossguard \[\?]] .. name, "n") > 0, "The help lacks " .. name)
end
