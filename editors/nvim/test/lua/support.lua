--- What the test scripts share. They wait for conditions, never for a time.
local M = { messages = {} }

local PATIENCE = tonumber(vim.env.PATIENCE or 120000)

vim.notify = function(message)
  table.insert(M.messages, message)
end
vim.cmd.cd(vim.fn.fnameescape(vim.env.WORKSPACE))

function M.load_plugin()
  local plugin = vim.fs.dirname(vim.fs.dirname(_G.arg[0]))
  vim.opt.runtimepath:append(plugin)
  vim.cmd.runtime("plugin/crossguard.lua")
  return plugin
end

--- Returns what `probe` returns, once that is true.
function M.wait_for(what, probe)
  local found
  vim.wait(PATIENCE, function()
    found = probe()
    return found and true or false
  end, 50)
  if not found then
    local diagnostics = vim.tbl_map(function(each)
      return ("%s:%d %s"):format(vim.fn.bufname(each.bufnr), each.lnum + 1, each.message)
    end, vim.diagnostic.get())
    local log = vim.fn.stdpath("state") .. "/lsp.log"
    local seen = { diagnostics, M.messages, vim.uv.fs_stat(log) and vim.fn.readfile(log) }
    error(("Gave up waiting for %s.\n%s"):format(what, vim.inspect(seen)), 2)
  end
  return found
end

function M.expect(text, part)
  if not text:find(part, 1, true) then
    error(("Expected %q in:\n%s"):format(part, text), 2)
  end
end

function M.text_of(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), "\n")
end

function M.diagnostic(buffer, part)
  return vim.iter(vim.diagnostic.get(buffer)):find(function(each)
    return each.message:find(part, 1, true) ~= nil
  end)
end

function M.underlined(diagnostic)
  local from, to = { diagnostic.lnum, diagnostic.col }, { diagnostic.end_lnum, diagnostic.end_col }
  return table.concat(vim.api.nvim_buf_get_text(diagnostic.bufnr, from[1], from[2], to[1], to[2], {}), "\n")
end

function M.health()
  vim.cmd("checkhealth crossguard")
  M.wait_for("the health report", function()
    return vim.bo.filetype == "checkhealth"
  end)
  local text = M.text_of(0)
  vim.cmd.bwipeout({ bang = true })
  return text
end

return M
