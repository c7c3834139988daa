local reports = require("crossguard.reports")
local findings = require("crossguard.findings")
local lens = require("crossguard.lens")
local status = require("crossguard.status")

---@type vim.lsp.Config
return {
  cmd = { "crossguard", "serve" },
  filetypes = { "typescript", "typescriptreact", "javascript", "javascriptreact", "vue", "svelte", "astro" },
  root_markers = { ".git", "pnpm-workspace.yaml", "package.json" },
  capabilities = {
    workspace = {
      -- The server watches for itself. Neovim would walk node_modules, and freeze meanwhile.
      didChangeWatchedFiles = { dynamicRegistration = false },
      codeLens = { refreshSupport = true },
    },
    experimental = { crossguard = true },
  },
  commands = {
    ["crossguard.showScope"] = reports.request,
    ["crossguard.showStatus"] = reports.request,
  },
  handlers = vim.tbl_extend("error", lens.handlers, {
    ["crossguard/status"] = status.remember,
    ["crossguard/findingsChanged"] = findings.refresh,
  }),
}
