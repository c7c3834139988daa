/** The language client, with what Crossguard adds to plain LSP. */

import { homedir } from "node:os";
import type { CancellationToken, ExtensionContext, LogOutputChannel } from "vscode";
import {
  ExecuteCommandRequest,
  LanguageClient,
  RevealOutputChannelOn,
  type StaticFeature,
} from "vscode-languageclient/node";
import { askModel, type ModelRequest } from "./editor-model";
import type { Reports } from "./reports";
import { changeSetting, settingLabels, type Values, workspaceSettings } from "./settings";

export const LANGUAGES = [
  "typescript",
  "typescriptreact",
  "javascript",
  "javascriptreact",
  "vue",
  "svelte",
  "astro",
];

const SHOW_STATUS = "crossguard.showStatus";
const STATUS_TITLE = "Crossguard status";
const REPORT_TITLES: Record<string, string> = {
  "crossguard.showScope": "Crossguard scope",
  [SHOW_STATUS]: STATUS_TITLE,
};

function announceExtensions(context: ExtensionContext): StaticFeature {
  return {
    fillClientCapabilities(capabilities) {
      const own = { crossguard: true, crossguardModels: true, crossguardSettings: settingLabels(context) };
      capabilities.experimental = { ...capabilities.experimental, ...own };
    },
    getState: () => ({ kind: "static" }),
    initialize() {},
    clear() {},
  };
}

export function createClient(
  program: string,
  machineSettings: () => Values,
  { context, log, reports }: { context: ExtensionContext; log: LogOutputChannel; reports: Reports },
): LanguageClient {
  const client = new LanguageClient(
    "crossguard",
    "Crossguard",
    // Windows looks for programs in the working folder first, so that must not be the workspace.
    { command: program, args: ["serve"], options: { cwd: homedir() } },
    {
      documentSelector: ["file", "untitled"].flatMap((scheme) =>
        LANGUAGES.map((language) => ({ scheme, language })),
      ),
      initializationOptions: machineSettings,
      outputChannel: log,
      traceOutputChannel: withoutKeys(log),
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      middleware: {
        workspace: {
          configuration: ({ items }) =>
            items.map(({ section }) => (section === "crossguard" ? workspaceSettings(context) : null)),
        },
        async executeCommand(command, commandArguments, next) {
          const result = await next(command, commandArguments);
          const title = REPORT_TITLES[command];
          if (title && typeof result?.text === "string") await reports.show(title, result.text);
          return result;
        },
      },
    },
  );
  client.registerFeature(announceExtensions(context));
  client.onNotification("crossguard/openSetting", ({ name }: { name: string }) =>
    changeSetting(context, name),
  );
  client.onRequest("crossguard/askModel", (request: ModelRequest, token: CancellationToken) =>
    askModel(request, token),
  );
  return client;
}

export async function refreshStatusReport(client: LanguageClient, reports: Reports): Promise<void> {
  if (!reports.isOpen(STATUS_TITLE)) return;
  const result = await client.sendRequest(ExecuteCommandRequest.type, { command: SHOW_STATUS });
  reports.update(STATUS_TITLE, result.text);
}

/** A verbose trace prints every message, and the machine settings hold the key. */
function withoutKeys(log: LogOutputChannel): LogOutputChannel {
  const trace = (message: string) => log.trace(message.replace(/("api_key":\s*)"(\\.|[^"\\])*"/g, '$1"***"'));
  return Object.create(log, { trace: { value: trace } });
}
