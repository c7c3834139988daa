--- `:Crossguard`.
local M = {}

local SUBCOMMANDS = {
  review = { command = "crossguard.reviewFile", takes_file = true },
  deep = { command = "crossguard.deepReview", takes_file = true },
  scope = { command = "crossguard.showScope", takes_file = true },
  changed = { command = "crossguard.reviewChanged" },
  routes = { command = "crossguard.listRoutes" },
  status = { command = "crossguard.showStatus" },
  pause = { command = "crossguard.pause" },
  cancel = { command = "crossguard.cancel" },
  allow = { command = "crossguard.giveConsent", takes_file = true },
  revoke = { command = "crossguard.withdrawConsent" },
}

local function warn(message)
  vim.notify("Crossguard: " .. message, vim.log.levels.WARN)
end

function M.run(name)
  local subcommand = SUBCOMMANDS[vim.trim(name)]
  if not subcommand then
    return warn(("there is no command %q. Use one of: %s."):format(name, table.concat(M.complete(""), ", ")))
  end
  local clients = vim.lsp.get_clients({ name = "crossguard", bufnr = 0 })
  if #clients == 0 and not subcommand.takes_file then
    clients = vim.lsp.get_clients({ name = "crossguard" })
  end
  if #clients == 0 then
    return warn("the server is not attached to this buffer. :checkhealth crossguard says why.")
  end
  local arguments = subcommand.takes_file and { vim.uri_from_bufnr(0) } or nil
  for _, client in ipairs(clients) do
    local command = { command = subcommand.command, arguments = arguments }
    require("crossguard.reports").request(command, { client_id = client.id })
  end
end

function M.complete(typed)
  local names = vim.tbl_filter(function(name)
    return vim.startswith(name, typed)
  end, vim.tbl_keys(SUBCOMMANDS))
  table.sort(names)
  return names
end

return M
