--- `:checkhealth crossguard`.
local M = {}

local health = vim.health
local DOCTOR_MILLISECONDS = 120000

local function check_configuration(config)
  if vim.lsp.is_enabled and not vim.lsp.is_enabled("crossguard") then
    health.warn("The server is not enabled.", 'Add vim.lsp.enable("crossguard") to your configuration.')
  end
  if vim.tbl_get(config, "init_options", "api_key") then
    health.warn(
      "init_options holds your key, and Neovim can write those to its LSP log.",
      "Move it to ANTHROPIC_API_KEY or to settings.toml."
    )
  end
  if vim.fn.has("linux") == 1 and vim.fn.executable("inotifywait") == 0 then
    health.info("With inotify-tools installed, Neovim watches a large workspace at less cost.")
  end
end

--- Turns the lines of `crossguard doctor` into health reports.
local function report(output)
  local observations = {}
  for line in vim.gsplit(output, "\r?\n", { trimempty = true }) do
    local grade, text = line:match("^(%l+) +(.*)")
    local last = observations[#observations]
    if grade then
      table.insert(observations, { grade = grade, text = (text:gsub("^(%u%l+) +", "%1: ")) })
    elseif last and line:match("^ +Remedy: ") then
      last.remedy = line:match("Remedy: (.*)")
    elseif last then
      last.text = last.text .. "\n" .. vim.trim(line)
    end
  end
  local reporters = { ok = health.ok, fault = health.error }
  for _, observation in ipairs(observations) do
    (reporters[observation.grade] or health.warn)(observation.text, observation.remedy)
  end
end

local function consult_doctor(config, folder)
  health.start("crossguard doctor: " .. folder)
  local serve = vim.fn.index(config.cmd, "serve")
  local command = vim.list_slice(config.cmd, 1, math.max(serve, 1))
  vim.list_extend(command, { "doctor", "--settings-from-stdin", folder })
  local options = { stdin = vim.json.encode(config.init_options or {}), env = config.cmd_env, text = true }
  local result = vim.system(command, options):wait(DOCTOR_MILLISECONDS)
  report(result.stdout or "")
  if result.code > 1 or result.stdout == "" then
    health.error(("It ended with code %d. %s"):format(result.code, vim.trim(result.stderr or "")))
  end
end

function M.check()
  health.start("crossguard")
  if vim.fn.has("nvim-0.11") == 0 then
    return health.error("Crossguard needs Neovim 0.11 or later.", "Upgrade Neovim.")
  end
  local config = vim.lsp.config.crossguard
  check_configuration(config)
  if type(config.cmd) ~= "table" then
    return health.info("`cmd` is a function, so run `crossguard doctor` yourself.")
  end
  if vim.fn.executable(config.cmd[1]) == 0 then
    return health.error(("The program %s was not found."):format(config.cmd[1]), {
      "Run `pipx install .` in a clone of Crossguard.",
      'Or give its path: vim.lsp.config("crossguard", { cmd = { "/path/to/crossguard", "serve" } })',
    })
  end
  health.ok("The program is " .. vim.fn.exepath(config.cmd[1]))
  local clients = vim.lsp.get_clients({ name = "crossguard" })
  if #clients == 0 then
    health.info("No server is running. One starts when you open a TypeScript or JavaScript file.")
    consult_doctor(config, vim.fn.getcwd())
  end
  for _, client in ipairs(clients) do
    consult_doctor(config, client.root_dir or vim.fn.getcwd())
  end
end

return M
