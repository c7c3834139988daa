--- `:Crossguard`.
local M = {}

local SUBCOMMANDS = {
  review = { command = "crossguard.reviewFile", takes_file = true },
  deep = { command = "crossguard.deepReview", takes_file = true },
  scope = { command = "crossguard.showScope", takes_file = true },
  workspace = { command = "crossguard.reviewWorkspace", starts_server = true },
  changed = { command = "crossguard.reviewChanged", starts_server = true },
  findings = { command = "crossguard.listFindings", starts_server = true },
  clear = { command = "crossguard.clearFindings" },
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

--- Neovim starts a server only for a buffer. This one is for the current folder, and its files will share it.
local function start_server(when_ready)
  local config = vim.lsp.config.crossguard
  local root = vim.fs.root(vim.fn.getcwd(), config.root_markers) or vim.fn.getcwd()
  local id = vim.lsp.start(vim.tbl_extend("force", config, { root_dir = root }), { attach = false })
  local function poll()
    local client = id and vim.lsp.get_client_by_id(id)
    if not client or client:is_stopped() then
      warn("the server did not start. :checkhealth crossguard says why.")
    elseif client.initialized then
      when_ready()
    else
      vim.defer_fn(poll, 50)
    end
  end
  poll()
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
  if #clients == 0 and subcommand.starts_server then
    return start_server(function()
      M.run(name)
    end)
  elseif #clients == 0 then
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
