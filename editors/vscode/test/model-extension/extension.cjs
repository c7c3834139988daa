/** Offers the editor a model, as Copilot does. Its replies come from the test's scripted server. */

const vscode = require("vscode");

const MODEL = {
  id: "small one",
  name: "Scripted Small",
  family: "scripted",
  version: "1",
  maxInputTokens: 64_000,
  maxOutputTokens: 4_000,
  capabilities: {},
};

exports.activate = () => {
  vscode.lm.registerLanguageModelChatProvider("scripted", {
    provideLanguageModelChatInformation: () => [MODEL],
    provideTokenCount: async () => 1,
    async provideLanguageModelChatResponse(_model, messages, _options, progress) {
      const prompt = messages.flatMap(({ content }) => content.map(({ value }) => value)).join("");
      const request = { method: "POST", body: JSON.stringify({ prompt }) };
      const text = await (await fetch(`${process.env.MODEL_URL}/editor`, request)).text();
      for (const part of [text.slice(0, 5), text.slice(5)])
        progress.report(new vscode.LanguageModelTextPart(part));
    },
  });
};
