/** The command that sets up a model, and the one-time offer of it. */

import {
  type ExtensionContext,
  type LanguageModelChat,
  lm,
  QuickPickItemKind,
  window,
  workspace,
} from "vscode";
import { askModel, nameOf } from "./editor-model";
import { askForApiKey, keepEditorModel, removeApiKey, showSetting, switchProvider } from "./settings";

const CHOOSE = "Choose a Model";
const WAS_OFFERED = "wasModelOffered";
const OPENAI = "https://api.openai.com/v1";

export async function offerModelOnce(context: ExtensionContext, choose: () => Promise<void>): Promise<void> {
  if (context.globalState.get(WAS_OFFERED)) return;
  await context.globalState.update(WAS_OFFERED, true);
  const offer =
    "Crossguard's checks are on. A model can review too: Copilot or another of this editor with no key, " +
    "Anthropic, OpenAI, or a local server.";
  if (await window.showInformationMessage(offer, CHOOSE)) await choose();
}

export async function chooseModel(context: ExtensionContext): Promise<void> {
  const own = (await lm.selectChatModels()).map((model) => ({
    label: model.name,
    description: model.vendor,
    use: () => useEditorModel(context, model),
  }));
  const choice = await window.showQuickPick<{ label: string; use?: () => Promise<void> }>(
    [
      separator("In this editor, with no key"),
      ...own,
      separator("With an account or a server of your own"),
      { label: "Anthropic", use: () => useAnthropic(context) },
      { label: "OpenAI, Azure, Gemini, OpenRouter, Ollama or vLLM", use: () => useChatCompletions(context) },
      { label: "Claude in Bedrock, Vertex or Foundry", use: () => showSetting("") },
    ],
    { title: `Crossguard: ${CHOOSE}`, ignoreFocusOut: true },
  );
  await choice?.use?.();
}

async function useEditorModel(context: ExtensionContext, model: LanguageModelChat): Promise<void> {
  // The editor asks for its own permission at the first request, which must follow an action of the user.
  if (!context.languageModelAccessInformation.canSendRequest(model)) {
    const { failure } = await askModel({ model: nameOf(model), prompt: "Reply with OK.", limit: 100 });
    if (failure)
      return void window.showWarningMessage(`The editor did not let Crossguard use it: ${failure}.`);
  }
  await keepEditorModel(context, { model: nameOf(model), context_tokens: model.maxInputTokens });
  await switchProvider("editor");
  void window.showInformationMessage("Crossguard will use that model. Save a file to have it reviewed.");
}

async function useAnthropic(context: ExtensionContext): Promise<void> {
  await switchProvider("anthropic");
  await askForApiKey(context);
}

async function useChatCompletions(context: ExtensionContext): Promise<void> {
  const baseUrl = await ask("The API's address, such as http://localhost:11434/v1 for Ollama", OPENAI);
  const model = baseUrl && (await ask("The model's name"));
  if (!model) return;
  const isMoved = baseUrl !== workspace.getConfiguration("crossguard").get("baseUrl");
  await switchProvider("openai", { baseUrl, model });
  // The stored key is another service's.
  if (isMoved) await removeApiKey(context);
  await askForApiKey(context);
}

async function ask(prompt: string, value = ""): Promise<string | undefined> {
  const title = `Crossguard: ${CHOOSE}`;
  return (await window.showInputBox({ title, prompt, value, ignoreFocusOut: true }))?.trim();
}

function separator(label: string) {
  return { label, kind: QuickPickItemKind.Separator };
}
