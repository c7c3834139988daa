/** Puts the server's requests to a model that the editor offers, such as Copilot's. */

import {
  type CancellationToken,
  CancellationTokenSource,
  type LanguageModelChat,
  LanguageModelChatMessage,
  LanguageModelError,
  lm,
} from "vscode";

export interface ModelRequest {
  model: string;
  prompt: string;
  /** Characters. A model takes no limit, so its reply is broken off past this one. */
  limit: number;
}

interface ModelReply {
  text: string;
  failure?: string;
  message?: string;
}

const JUSTIFICATION = "Crossguard reviews the security of the files that you save.";

export function nameOf(model: LanguageModelChat): string {
  return `${model.vendor}/${model.id}`.replace(/[^!-~]/gu, encodeURIComponent);
}

export async function askModel(request: ModelRequest, token?: CancellationToken): Promise<ModelReply> {
  let text = "";
  const stop = new CancellationTokenSource();
  const link = token?.onCancellationRequested(() => stop.cancel());
  try {
    const vendor = decodeURIComponent(request.model.split("/")[0] ?? "");
    const model = (await lm.selectChatModels({ vendor })).find((offer) => nameOf(offer) === request.model);
    if (!model) return { text, failure: "NotFound" };
    const messages = [LanguageModelChatMessage.User(request.prompt)];
    const response = await model.sendRequest(messages, { justification: JUSTIFICATION }, stop.token);
    for await (const fragment of response.text) {
      text += fragment;
      if (text.length > request.limit) break;
    }
    return { text };
  } catch (error) {
    const failure = error instanceof LanguageModelError ? error.code : "Unknown";
    return { text, failure, message: error instanceof Error ? error.message : String(error) };
  } finally {
    link?.dispose();
    stop.cancel();
  }
}
