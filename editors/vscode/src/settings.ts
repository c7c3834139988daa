/**
 * Sorts the settings by who could have written them, and gives them the server's names.
 *
 * Only what somebody set is passed on: a default would otherwise override the user's settings.toml.
 */

import { commands, type ExtensionContext, env, window, workspace } from "vscode";

export type Values = Record<string, unknown>;

const API_KEY = "apiKey";

export function serverPath(): string {
  return String(inspect("serverPath")?.globalValue ?? "").trim();
}

/** In a remote window, the settings of machine scope are on a tab of their own. */
export async function showSetting(name: string): Promise<void> {
  const command = env.remoteName ? "workbench.action.openRemoteSettings" : "workbench.action.openSettings";
  await commands.executeCommand(command, { query: `crossguard.${name}` });
}

/** For the server's remedies: by its name for each setting, where the user finds it here. */
export function settingLabels(context: ExtensionContext): Record<string, string> {
  return {
    ...Object.fromEntries(names(context).map((name) => [snakeCase(name), `the setting crossguard.${name}`])),
    api_key: "the editor's secret storage (Crossguard: Set API Key)",
  };
}

/** Takes the server's name for the setting. */
export async function changeSetting(context: ExtensionContext, wanted: string): Promise<void> {
  const name = names(context).find((offered) => snakeCase(offered) === wanted);
  if (name) await showSetting(name);
  else if (wanted === "api_key") await askForApiKey(context);
}

export async function machineSettings(context: ExtensionContext): Promise<Values> {
  return { ...valuesAt(context, "globalValue"), api_key: await context.secrets.get(API_KEY) };
}

export function workspaceSettings(context: ExtensionContext): Values {
  return valuesAt(context, "workspaceValue");
}

export async function askForApiKey(context: ExtensionContext): Promise<void> {
  const key = await window.showInputBox({
    title: "Crossguard: API key",
    prompt: "It is kept in the editor's secret storage. A local model server takes any key.",
    password: true,
    ignoreFocusOut: true,
    validateInput: (text) => (/^[!-~]*$/.test(text.trim()) ? undefined : "A key has no spaces or accents."),
  });
  if (!key?.trim()) return;
  await context.secrets.store(API_KEY, key.trim());
  void window.showInformationMessage("Crossguard has stored the key. Save a file to have it reviewed.");
}

export async function removeApiKey(context: ExtensionContext): Promise<void> {
  await context.secrets.delete(API_KEY);
  window.setStatusBarMessage("Crossguard: the stored key is removed.", 5000);
}

function valuesAt(context: ExtensionContext, level: "globalValue" | "workspaceValue"): Values {
  return Object.fromEntries(names(context).map((name) => [snakeCase(name), inspect(name)?.[level]]));
}

function names(context: ExtensionContext): string[] {
  return Object.keys(context.extension.packageJSON.contributes.configuration.properties)
    .map((name) => name.replace("crossguard.", ""))
    .filter((name) => name !== "serverPath");
}

function inspect(name: string) {
  return workspace.getConfiguration("crossguard").inspect(name);
}

function snakeCase(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}
