/** Starts, restarts and stops the server, and keeps its settings current. */

import { execFile } from "node:child_process";
import { homedir } from "node:os";
import { commands, type ExtensionContext, type LogOutputChannel, window, workspace } from "vscode";
import { DidChangeConfigurationNotification, type LanguageClient, State } from "vscode-languageclient/node";
import { createClient, refreshStatusReport } from "./client";
import { findProgram } from "./program";
import type { Reports } from "./reports";
import { machineSettings, serverPath, showSetting, type Values } from "./settings";
import type { Status, StatusBar } from "./status-bar";

const RESTRICTED = "Crossguard starts once you trust this workspace.";
const STOPPED = "The Crossguard server is not running. Its log says why.";
const HOW_TO_INSTALL = 'To install it, run "pipx install ." in a clone of Crossguard.';

interface Surroundings {
  context: ExtensionContext;
  log: LogOutputChannel;
  reports: Reports;
  statusBar: StatusBar;
  onNoModel: () => void;
  onStateChange: () => void;
  onFindingsChange: () => void;
}

export class Server {
  private client?: LanguageClient;
  private settings: Values = {};
  private lastChange: Promise<void> = Promise.resolve();

  constructor(private readonly surroundings: Surroundings) {}

  restart(): Promise<void> {
    return this.inTurn(async () => {
      await this.endClient();
      await this.startClient();
    });
  }

  stop(): Promise<void> {
    return this.inTurn(() => this.endClient());
  }

  sendSettings(): Promise<void> {
    return this.inTurn(async () => {
      this.settings = await machineSettings(this.surroundings.context);
      if (!this.client?.isRunning()) return;
      await this.client.sendNotification("crossguard/didChangeMachineSettings", this.settings);
      await this.client.sendNotification(DidChangeConfigurationNotification.type, { settings: null });
    });
  }

  /** Runs one of the server's commands, and starts the server first if it is down. */
  async execute(command: string, ...commandArguments: string[]): Promise<void> {
    await this.lastChange;
    if (!workspace.isTrusted) return void window.showInformationMessage(RESTRICTED);
    if (!this.client?.isRunning()) await this.restart();
    if (this.client?.isRunning()) await commands.executeCommand(command, ...commandArguments);
  }

  /** Asks for what a view shows. That is no reason to start the server. */
  async list<T>(command: string): Promise<T | undefined> {
    await this.lastChange;
    return this.client?.isRunning() ? commands.executeCommand<T>(command) : undefined;
  }

  /** What `crossguard doctor` says of a folder, given this editor's settings. */
  async examine(folder: string): Promise<string | undefined> {
    if (!workspace.isTrusted) return void window.showInformationMessage(RESTRICTED);
    const program = this.locateProgram();
    if (!program) return undefined;
    const settings = JSON.stringify(await machineSettings(this.surroundings.context));
    return new Promise((resolve) => {
      const options = { cwd: homedir(), env: { ...process.env, PYTHONIOENCODING: "utf-8" } };
      execFile(program, ["doctor", "--settings-from-stdin", folder], options, (error, stdout, stderr) =>
        resolve(stdout + stderr || error?.message),
      )
        .stdin?.on("error", () => {})
        .end(settings);
    });
  }

  private async startClient(): Promise<void> {
    const { context, log, reports, statusBar } = this.surroundings;
    if (!workspace.isTrusted) return statusBar.show({ state: "restricted", detail: RESTRICTED });
    const program = this.locateProgram();
    if (!program) return;
    this.settings = await machineSettings(context);
    const client = createClient(program, () => this.settings, this.surroundings);
    this.client = client;
    let state: string | undefined;
    client.onNotification("crossguard/status", (status: Status) => {
      statusBar.show(status);
      if (status.state !== state) this.surroundings.onStateChange();
      state = status.state;
      if (status.state === "checks-only" && status.has_model === false) this.surroundings.onNoModel();
      refreshStatusReport(client, reports).catch((error) => log.error(error));
    });
    client.onNotification("crossguard/findingsChanged", this.surroundings.onFindingsChange);
    client.onDidChangeState(({ newState }) => {
      if (client !== this.client || newState === State.Running) return;
      statusBar.show(
        newState === State.Starting ? { state: "starting" } : { state: "stopped", detail: STOPPED },
      );
    });
    await client.start();
  }

  private async endClient(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    // A client that has crashed, or is slow to stop, rejects. Its process is ended all the same.
    await client?.dispose().catch(() => {});
  }

  private locateProgram(): string | undefined {
    const search = findProgram(serverPath());
    if ("program" in search) return search.program;
    const detail = `${search.problem} ${HOW_TO_INSTALL}`;
    this.surroundings.statusBar.show({ state: "missing", detail });
    void window.showWarningMessage(detail, "Set the Path", "Try Again").then((choice) => {
      if (choice === "Try Again") void this.restart();
      else if (choice) void showSetting("serverPath");
    });
    return undefined;
  }

  /** Two changes at once could leave two servers running, or the older settings in force. */
  private inTurn(change: () => Promise<void>): Promise<void> {
    this.lastChange = this.lastChange.then(change).catch((error) => this.surroundings.log.error(error));
    return this.lastChange;
  }
}
