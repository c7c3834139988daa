--- Sends a command to the server, and shows what it answers with.
local M = {}

local BUFFER_NAME = "crossguard://report"
local ONLY_OPEN_FILES = "these are the findings of the open files. :Crossguard workspace looks at every file."

local function report_buffer()
  local buffer = vim.fn.bufadd(BUFFER_NAME)
  vim.bo[buffer].buftype = "nofile"
  vim.bo[buffer].bufhidden = "wipe"
  vim.bo[buffer].swapfile = false
  -- A report quotes the repository, which must not get to set options.
  vim.bo[buffer].modeline = false
  vim.fn.bufload(buffer)
  vim.keymap.set("n", "q", "<Cmd>close<CR>", { buffer = buffer, desc = "Close the report" })
  return buffer
end

local function show(text)
  local buffer, lines = report_buffer(), vim.split(text, "\n", { trimempty = true })
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, lines)
  vim.bo[buffer].modifiable = false
  local window = vim.fn.bufwinid(buffer)
  if window == -1 then
    window = vim.api.nvim_open_win(buffer, true, { split = "below", win = -1 })
  end
  vim.wo[window][0].linebreak = true
  local height = vim.api.nvim_win_text_height(window, {}).all
  vim.api.nvim_win_set_height(window, math.min(height, math.floor(vim.o.lines / 2)))
end

---@param command { command: string, arguments?: any[] }
---@param context { client_id: integer, bufnr?: integer }
function M.request(command, context)
  local client = assert(vim.lsp.get_client_by_id(context.client_id))
  local params = { command = command.command, arguments = command.arguments }
  client:request("workspace/executeCommand", params, function(fault, result)
    if fault then
      vim.notify("Crossguard: " .. fault.message, vim.log.levels.ERROR)
    elseif type(result) == "table" and type(result.text) == "string" then
      show(result.text)
    elseif type(result) == "table" and result.routes then
      require("crossguard.routes").show(result, client.offset_encoding)
    elseif type(result) == "table" and result.findings then
      require("crossguard.findings").show(result, client)
      -- A review tells its summary by itself.
      if command.command == "crossguard.listFindings" then
        local has_summary = type(result.summary) == "string"
        vim.notify("Crossguard: " .. (has_summary and result.summary or ONLY_OPEN_FILES))
      end
    end
  end, context.bufnr)
end

return M
