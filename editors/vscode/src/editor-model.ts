/** Puts the server's requests to a model that the editor offers, such as Copilot's. */

import {
  type CancellationToken,
  type LanguageModelChat,
  LanguageModelChatMessage,
  LanguageModelError,
  lm,
} from "vscode";

export interface ModelRequest {
  model: string;
  prompt: string;
}

interface ModelReply {
  text: string;
  failure?: string;
  message?: string;
}

/** Above the server's own limit, so that it is the server that reports a reply as too large. */
const TEXT_LIMIT = 1_000_000;
const JUSTIFICATION = "Crossguard reviews the security of the files that you save.";

export function nameOf(model: LanguageModelChat): string {
  return `${model.vendor}/${model.id}`.replace(/[^!-~]/gu, encodeURIComponent);
}

export async function askModel(request: ModelRequest, token?: CancellationToken): Promise<ModelReply> {
  let text = "";
  try {
    const vendor = decodeURIComponent(request.model.split("/")[0] ?? "");
    const model = (await lm.selectChatModels({ vendor })).find((offer) => nameOf(offer) === request.model);
    if (!model) return { text, failure: "NotFound" };
    const messages = [LanguageModelChatMessage.User(request.prompt)];
    const response = await model.sendRequest(messages, { justification: JUSTIFICATION }, token);
    for await (const fragment of response.text) {
      text += fragment;
      if (text.length > TEXT_LIMIT) break;
    }
    return { text };
  } catch (error) {
    const failure = error instanceof LanguageModelError ? error.code : "Unknown";
    return { text, failure, message: error instanceof Error ? error.message : String(error) };
  }
}
