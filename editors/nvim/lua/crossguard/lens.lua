--- Shows the line that says what was reviewed. Neovim 0.12 keeps it current; 0.11 has to be told.
local M = { handlers = {} }

local is_automatic = vim.fn.has("nvim-0.12") == 1

function M.enable(buffer)
  if vim.g.crossguard_code_lens == false or vim.g.crossguard_code_lens == 0 then
    return
  end
  if is_automatic then
    vim.lsp.codelens.enable(true, { bufnr = buffer })
  else
    vim.lsp.codelens.refresh({ bufnr = buffer })
  end
end

if not is_automatic then
  M.handlers["workspace/codeLens/refresh"] = function(_, _, context)
    for _, buffer in ipairs(vim.lsp.get_buffers_by_client_id(context.client_id)) do
      M.enable(buffer)
    end
    return vim.NIL
  end
end

return M
