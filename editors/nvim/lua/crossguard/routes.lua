--- `:Crossguard routes`: every route of the workspace in the quickfix list.
local M = {}

local function items_of(routes, encoding)
  return vim.tbl_map(function(route)
    local item = vim.lsp.util.locations_to_items({ route.location }, encoding)[1]
    item.text = route.detail == "" and route.title or route.title .. " · " .. route.detail
    return item
  end, routes)
end

---@param result { routes: table[], complete: boolean }
---@param encoding string
function M.show(result, encoding)
  if not result.complete then
    vim.notify("Crossguard: routes are missing until the workspace is indexed.", vim.log.levels.WARN)
  elseif #result.routes == 0 then
    vim.notify("Crossguard: no route was found. :checkhealth crossguard may say why.")
  end
  if #result.routes > 0 then
    vim.fn.setqflist({}, " ", { title = "Crossguard routes", items = items_of(result.routes, encoding) })
    vim.cmd("botright copen")
  end
end

return M
