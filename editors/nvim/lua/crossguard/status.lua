--- What each server last said of its state.
local M = {}

local LABELS = { idle = "", ["checks-only"] = "checks only", halted = "model halted" }

local latest = {}

local function dollars(amount)
  return amount > 0 and amount < 0.005 and "<$0.01" or ("$%.2f"):format(amount)
end

local function spending(status)
  if type(status.spent_tokens) == "number" and (status.spent_tokens > 0 or status.state ~= "checks-only") then
    return ("%d of %d tokens"):format(status.spent_tokens, status.token_budget)
  end
  local is_known = type(status.spent) == "number" and type(status.budget) == "number"
  if is_known and (status.spent > 0 or status.state ~= "checks-only") then
    return dollars(status.spent) .. " of " .. dollars(status.budget)
  end
  return ""
end

--- The handler of `crossguard/status`.
function M.remember(_, status, context)
  latest[context.client_id] = status
  vim.api.nvim_exec_autocmds("User", { pattern = "CrossguardStatus", data = status, modeline = false })
  vim.cmd.redrawstatus({ bang = true })
end

--- Such as "Crossguard: reviewing, $0.03 of $2.00". Empty for a buffer that the server is not attached to.
---@param buffer? integer
---@return string
function M.line(buffer)
  -- Statusline plugins pass an object of their own.
  local client = vim.lsp.get_clients({ name = "crossguard", bufnr = type(buffer) == "number" and buffer or 0 })[1]
  if not client then
    return ""
  end
  local status = latest[client.id] or { state = "starting" }
  local parts = vim.tbl_filter(function(part)
    return part ~= ""
  end, { LABELS[status.state] or status.state, spending(status) })
  return #parts > 0 and "Crossguard: " .. table.concat(parts, ", ") or "Crossguard"
end

return M
