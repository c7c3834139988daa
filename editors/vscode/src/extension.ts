/** Wires the commands and the editor's events to the server. */

import { basename, dirname } from "node:path";
import { commands, type ExtensionContext, ProgressLocation, type Uri, window, workspace } from "vscode";
import { LANGUAGES } from "./client";
import { FindingsView } from "./findings-view";
import { chooseModel, offerModelOnce } from "./model-choice";
import { Reports } from "./reports";
import { ROUTES_VIEW, RoutesView } from "./routes-view";
import { Server } from "./server";
import { askForApiKey, removeApiKey } from "./settings";
import { StatusBar } from "./status-bar";

/** The server's own commands are `crossguard.<name>`, and exist only while it runs. */
const PREFIX = "crossguard.action.";

let running: Server | undefined;

export function activate(context: ExtensionContext): void {
  const log = window.createOutputChannel("Crossguard", { log: true });
  const reports = new Reports();
  const statusBar = new StatusBar(`${PREFIX}showMenu`);
  const onNoModel = () => void offerModelOnce(context, choose);
  const routes: RoutesView = new RoutesView(() => server.list("crossguard.listRoutes"));
  const findings: FindingsView = new FindingsView(
    () => server.list("crossguard.listFindings"),
    context.workspaceState,
  );
  const onFindingsChange = () => findings.refresh();
  const onStateChange = () => {
    routes.refresh();
    findings.refresh();
  };
  const server = new Server({ context, log, reports, statusBar, onNoModel, onStateChange, onFindingsChange });
  const choose = (): Promise<void> => chooseModel(context).then(() => server.sendSettings());
  const actions = {
    reviewFile: () => executeOnFile(server, "crossguard.reviewFile"),
    deepReview: () => executeOnFile(server, "crossguard.deepReview"),
    showScope: () => executeOnFile(server, "crossguard.showScope"),
    reviewWorkspace: () => findings.show().then(() => server.execute("crossguard.reviewWorkspace")),
    reviewChanged: () => findings.show().then(() => server.execute("crossguard.reviewChanged")),
    showFindings: () => findings.show(),
    groupByCause: () => findings.groupBy("cause"),
    groupByRoute: () => findings.groupBy("route"),
    clearFindings: () => server.execute("crossguard.clearFindings"),
    showRoutes: () => showRoutes(routes),
    showStatus: () => server.execute("crossguard.showStatus"),
    pause: () => server.execute("crossguard.pause"),
    cancel: () => server.execute("crossguard.cancel"),
    giveConsent: () => giveConsent(server),
    withdrawConsent: () => server.execute("crossguard.withdrawConsent"),
    chooseModel: choose,
    setApiKey: () => askForApiKey(context),
    clearApiKey: () => removeApiKey(context),
    doctor: () => checkSetUp(server, reports),
    restart: () => server.restart(),
    showLog: () => log.show(),
    showMenu: () => showMenu(context),
  };
  context.subscriptions.push(
    log,
    reports,
    routes,
    findings,
    statusBar,
    ...Object.entries(actions).map(([name, action]) => commands.registerCommand(PREFIX + name, action)),
    workspace.onDidGrantWorkspaceTrust(() => server.restart()),
    context.secrets.onDidChange(() => server.sendSettings()),
    workspace.onDidSaveTextDocument(({ fileName }) => {
      routes.refresh();
      // A remedy may have opened the user's file, and its message should go once that is saved.
      if (basename(fileName) === "settings.toml") void server.sendSettings();
    }),
    workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("crossguard.serverPath")) void server.restart();
      else if (change.affectsConfiguration("crossguard")) void server.sendSettings();
    }),
  );
  running = server;
  void commands.executeCommand("setContext", "crossguard.isActive", true);
  void server.restart();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}

async function executeOnFile(server: Server, command: string): Promise<void> {
  const uri = currentFile();
  if (uri) await server.execute(command, uri.toString());
  else void window.showInformationMessage("Open a TypeScript or JavaScript file first.");
}

async function showRoutes(routes: RoutesView): Promise<void> {
  routes.refresh();
  await commands.executeCommand(`${ROUTES_VIEW}.focus`);
}

function giveConsent(server: Server): Promise<void> {
  const uri = currentFile();
  return server.execute("crossguard.giveConsent", ...(uri ? [uri.toString()] : []));
}

async function checkSetUp(server: Server, reports: Reports): Promise<void> {
  const file = currentFile();
  const folder = file?.scheme === "file" ? dirname(file.fsPath) : workspace.workspaceFolders?.[0]?.uri.fsPath;
  if (!folder) return void window.showInformationMessage("Open a folder first.");
  const progress = { location: ProgressLocation.Notification, title: "Crossguard is checking the set-up" };
  const text = await window.withProgress(progress, () => server.examine(folder));
  if (text) await reports.show("Crossguard set-up", text);
}

async function showMenu(context: ExtensionContext): Promise<void> {
  const entries: { command: string; title: string }[] = context.extension.packageJSON.contributes.commands;
  const items = entries.map(({ command, title }) => ({ label: title, command }));
  const choice = await window.showQuickPick(items, { title: "Crossguard" });
  if (choice) await commands.executeCommand(choice.command);
}

/** The active file, or the one beside it if the focus is in a report. */
function currentFile(): Uri | undefined {
  const editors = [window.activeTextEditor, ...window.visibleTextEditors];
  return editors.find((editor) => editor && LANGUAGES.includes(editor.document.languageId))?.document.uri;
}
