--- The findings of the workspace in the quickfix list, which then follows them.
local M = {}

local TITLE = "Crossguard findings"
local TYPES = { error = "E", warning = "W", information = "I", hint = "N" }

--- The id of each client's quickfix list.
local lists = {}

local function label(finding)
  local tags = {}
  if finding.standing ~= "open" or finding.introduced == true then
    table.insert(tags, finding.standing == "open" and "new" or finding.standing)
  end
  table.insert(tags, finding.reliability ~= "confirmed" and finding.reliability or nil)
  table.insert(tags, finding.stale and "stale" or nil)
  local route = finding.calls[1].route
  local more = #finding.calls > 1 and (" and %d more"):format(#finding.calls - 1) or ""
  return (#tags > 0 and "[" .. table.concat(tags, ", ") .. "] " or "")
    .. finding.title
    .. (type(route) == "string" and " · " .. route .. more or "")
end

local function items_of(result, encoding)
  local items = {}
  local function add(location, text, type)
    local item = vim.lsp.util.locations_to_items({ location }, encoding)[1]
    table.insert(items, vim.tbl_extend("force", item, { text = text, type = type }))
  end
  for _, finding in ipairs(result.findings) do
    add(finding.location, label(finding), finding.standing == "known" and "N" or TYPES[finding.level])
  end
  for _, group in ipairs(result.unseen) do
    local files = #group.places == 1 and "this file" or ("%d files"):format(#group.places)
    add(group.places[1].location, ("Not seen, in %s: %s"):format(files, group.cause), "N")
  end
  return items
end

--- The list's place in the stack and its current entry, unless Neovim has dropped it.
local function list_of(client)
  local list = lists[client.id] and vim.fn.getqflist({ id = lists[client.id], nr = 0, idx = 0 })
  return list and list.id ~= 0 and list or nil
end

---@param result { findings: table[], unseen: table[], summary?: string }
---@param client vim.lsp.Client
function M.show(result, client)
  local items, list = items_of(result, client.offset_encoding), list_of(client)
  local is_last = list and list.nr == vim.fn.getqflist({ nr = 0 }).nr
  vim.fn.setqflist({}, is_last and "r" or " ", { title = TITLE, items = items })
  lists[client.id] = vim.fn.getqflist({ id = 0 }).id
  if #items > 0 then
    vim.cmd("botright copen")
  end
end

--- The handler of `crossguard/findingsChanged`.
function M.refresh(_, _, context)
  local client = vim.lsp.get_client_by_id(context.client_id)
  if not (client and list_of(client)) then
    return
  end
  client:request("workspace/executeCommand", { command = "crossguard.listFindings" }, function(fault, result)
    local list = not fault and list_of(client)
    if list then
      local items = items_of(result, client.offset_encoding)
      local current = math.max(math.min(list.idx, #items), 1)
      vim.fn.setqflist({}, "r", { id = list.id, title = TITLE, items = items, idx = current })
    end
  end)
end

return M
