/**
 * Sorts the settings by who could have written them, and gives them the server's names.
 *
 * Only what somebody set is passed on: a default would otherwise override the user's settings.toml.
 */

import { ConfigurationTarget, commands, type ExtensionContext, env, window, workspace } from "vscode";

export type Values = Record<string, unknown>;

interface EditorModel {
  model: string;
  context_tokens: number;
}

const EDITOR_MODEL = "editorModel";
const OF_ONE_PROVIDER = ["baseUrl", "model", "region", "cloudProject"];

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
  const values = valuesAt(context, "globalValue");
  if (values.provider !== "editor") return { ...values, api_key: await context.secrets.get(keyName()) };
  return { ...values, model: undefined, ...context.globalState.get<EditorModel>(EDITOR_MODEL) };
}

export async function keepEditorModel(context: ExtensionContext, chosen: EditorModel): Promise<void> {
  await context.globalState.update(EDITOR_MODEL, chosen);
}

/** Clears what was set for another provider. The editor's own model reads none of it, so there it stays. */
export async function switchProvider(provider: string, values: Values = {}): Promise<void> {
  const configuration = workspace.getConfiguration("crossguard");
  const isStale = provider !== "editor" && provider !== currentProvider();
  const cleared = Object.fromEntries((isStale ? OF_ONE_PROVIDER : []).map((name) => [name, undefined]));
  for (const [name, value] of Object.entries({ provider, ...cleared, ...values })) {
    await configuration.update(name, value, ConfigurationTarget.Global);
  }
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
  await context.secrets.store(keyName(), key.trim());
  void window.showInformationMessage("Crossguard has stored the key. Save a file to have it reviewed.");
}

export async function removeApiKey(context: ExtensionContext): Promise<void> {
  await context.secrets.delete(keyName());
  window.setStatusBarMessage("Crossguard: the stored key is removed.", 5000);
}

/** Each provider has a key of its own, so that a switch sends none to the wrong one. */
function keyName(): string {
  return currentProvider() === "anthropic" ? "apiKey" : `apiKey.${currentProvider()}`;
}

function currentProvider(): string {
  return String(inspect("provider")?.globalValue ?? "anthropic");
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
