if vim.g.loaded_crossguard then
  return
end
vim.g.loaded_crossguard = true

vim.api.nvim_create_user_command("Crossguard", function(call)
  require("crossguard.command").run(call.fargs[1] or "status")
end, {
  nargs = "?",
  bar = true,
  complete = function(typed)
    return require("crossguard.command").complete(typed)
  end,
  desc = "Review code with Crossguard, or show its scope or status",
})

-- Not `on_attach`, which a user's own configuration would replace.
vim.api.nvim_create_autocmd("LspAttach", {
  group = vim.api.nvim_create_augroup("crossguard", {}),
  callback = function(event)
    local client = vim.lsp.get_client_by_id(event.data.client_id)
    if client and client.name == "crossguard" then
      require("crossguard.lens").enable(event.buf)
    end
  end,
})
