/** Starts code-server with the packaged extension, and works it as a user does. Waits for conditions only. */

import { execFileSync, spawn } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { type Browser, chromium, type Locator, type Page } from "playwright-core";

type Settings = Record<string, unknown>;

const PATIENCE = Number(process.env.PATIENCE ?? 120_000);
const GLANCE = 4_000;
const DATA = join(homedir(), "code");
const EDITOR_SETTINGS = {
  "chat.disableAIFeatures": true,
  "editor.cursorBlinking": "solid",
  "editor.fontSize": 14,
  "editor.minimap.enabled": false,
  "editor.quickSuggestions": { other: "off" },
  // A short file then stays at its top, with the lens in sight.
  "editor.scrollBeyondLastLine": false,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "git.enabled": false,
  "json.schemaDownload.enable": false,
  "npm.fetchOnlinePackageInfo": false,
  "remote.autoForwardPorts": false,
  "security.workspace.trust.banner": "never",
  "security.workspace.trust.startupPrompt": "never",
  "telemetry.telemetryLevel": "off",
  "typescript.disableAutomaticTypeAcquisition": true,
  "typescript.tsserver.useSyntaxServer": "always",
  "typescript.validate.enable": false,
  "window.commandCenter": false,
  "workbench.colorTheme": "Dark Modern",
  "workbench.enableExperiments": false,
  "workbench.reduceMotion": "on",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

export function variable(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set. Run this through \`make test-editors\`.`);
  return value;
}

export function launchBrowser(): Promise<Browser> {
  return chromium.launch({
    executablePath: variable("CHROMIUM"),
    timeout: PATIENCE,
    args: [
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-gpu",
      "--disable-quic",
      "--disable-sync",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
}

export async function withWorkbench(
  settings: { user?: Settings; machine?: Settings; extensions?: string[] },
  session: (workbench: Workbench) => Promise<void>,
): Promise<void> {
  writeSettings("User", { ...EDITOR_SETTINGS, ...settings.user });
  writeSettings("Machine", settings.machine ?? {});
  const codeServer = [variable("CODE_SERVER"), "--user-data-dir", DATA];
  const env = { ...process.env, EXTENSIONS_GALLERY: "{}" };
  const vsix = join(import.meta.dirname, "..", "crossguard.vsix");
  const installs = [vsix, ...(settings.extensions ?? [])].flatMap((file) => ["--install-extension", file]);
  execFileSync(process.execPath, [...codeServer, ...installs], { env });
  const options = ["--bind-addr=127.0.0.1:0", "--auth=none", "--disable-proxy"];
  const offline = ["--disable-telemetry", "--disable-update-check"];
  const server = spawn(process.execPath, [...codeServer, ...options, ...offline], { env });
  const address = new Promise<string>((resolve, reject) => {
    let output = "";
    server.stdout.on("data", (chunk) => {
      output += chunk;
      const listening = /HTTP server listening on (http\S+)\s/.exec(output)?.[1];
      if (listening) resolve(listening);
    });
    server.stderr.on("data", (chunk) => (output += chunk));
    server.on("exit", () => reject(new Error(`code-server ended:\n${output}`)));
  });
  const browser = await launchBrowser();
  const workbench = new Workbench(await browser.newPage({ viewport: { width: 1280, height: 800 } }));
  try {
    workbench.page.setDefaultTimeout(PATIENCE);
    await workbench.page.goto(`${await address}?folder=${encodeURIComponent(variable("WORKSPACE"))}`);
    await workbench.page.locator(".explorer-folders-view .monaco-list-row").first().waitFor();
    await session(workbench);
  } catch (error) {
    console.error(`The window is shown in ${await workbench.photograph("failure")}`);
    throw error;
  } finally {
    await browser.close();
    server.kill();
  }
}

export class Workbench {
  readonly page: Page;

  constructor(page: Page) {
    this.page = page;
  }

  status(text: string | RegExp): Locator {
    return this.page.locator('.statusbar-item[id="crossguard.crossguard.status"]', { hasText: text });
  }

  notification(text: string | RegExp): Locator {
    return this.page.locator(".notification-list-item:visible", { hasText: text });
  }

  /** The first such row of the Problems panel, which must be open. */
  problem(level: "error" | "warning" | "info", text: string | RegExp): Locator {
    const has = this.page.locator(`.codicon-${level}`);
    return this.page.locator(".markers-panel .monaco-list-row", { hasText: text, has }).first();
  }

  /** Waits for a lens. An editor that loses the focus puts off fetching them until it has it again. */
  async lens(text: string): Promise<Locator> {
    await this.run("View: Focus First Editor Group");
    const lens = this.page.locator(".codelens-decoration a", { hasText: text });
    await lens.waitFor();
    return lens;
  }

  report(title: string, text: string): Locator {
    const has = this.page.locator(".tab.active", { hasText: `Crossguard ${title}` });
    return this.page.locator(".editor-group-container", { has, hasText: text });
  }

  activeTab(name: string): Locator {
    return this.page.locator(".editor-group-container.active .tab.active", { hasText: name });
  }

  async run(command: string): Promise<void> {
    await this.pick(`>${command}`, command);
  }

  async select(entry: string): Promise<void> {
    await this.page.locator(".quick-input-list .monaco-list-row", { hasText: entry }).first().click();
  }

  /** Answers in the list of notifications, because a toast goes away by itself. */
  async answer(question: string, choice: string): Promise<void> {
    await this.run("Notifications: Show Notifications");
    await this.notification(question).getByRole("button", { name: choice }).click();
  }

  async closeDialog(): Promise<void> {
    const dialog = this.page.locator(".monaco-modal-editor-block");
    await dialog
      .getByRole("button", { name: /^Close/ })
      .first()
      .click();
    await dialog.waitFor({ state: "hidden" });
  }

  async goTo(path: string, line = 1, column = 1): Promise<void> {
    const name = path.slice(path.lastIndexOf("/") + 1);
    await this.pick(`${path}:${line}:${column}`, name);
    await this.activeTab(name).waitFor();
    await this.cursor(`Ln ${line}, Col ${column}`).waitFor();
  }

  cursor(text: string | RegExp): Locator {
    return this.page.locator('.statusbar-item[id="status.editor.selection"]', { hasText: text });
  }

  /** Returns the whole text of the hover at the cursor. */
  async hover(text: string | RegExp): Promise<string> {
    const hover = this.page.locator(".monaco-hover:visible", { hasText: text });
    await this.repeatUntil(hover, async () => {
      await this.page.keyboard.press("Escape");
      await this.page.keyboard.press("Control+k");
      await this.page.keyboard.press("Control+i");
    });
    return hover.innerText();
  }

  /** Opens the quick fixes at the cursor, and returns the one with this title. */
  async quickFix(title: string | RegExp): Promise<Locator> {
    const action = this.page.locator(".action-widget .monaco-list-row", { hasText: title });
    await this.repeatUntil(action, async () => {
      await this.page.keyboard.press("Escape");
      await this.page.keyboard.press("Control+.");
    });
    return action;
  }

  /** The menu lets a click through only after the pointer has moved. */
  async choose(action: Locator): Promise<void> {
    await action.hover({ force: true, position: { x: 20, y: 5 } });
    await action.hover({ force: true });
    await action.click();
  }

  async photograph(name: string): Promise<string> {
    const path = join(variable("SCREENSHOTS"), `${name}.png`);
    await this.page.screenshot({ path, animations: "disabled" });
    return path;
  }

  private async pick(typed: string, label: string): Promise<void> {
    const widget = this.page.locator(".quick-input-widget");
    const row = widget.locator(".monaco-list-row.focused", { hasText: label });
    await this.repeatUntil(row, async () => {
      await this.page.keyboard.press("F1");
      await widget.locator("input").first().fill(typed, { timeout: GLANCE });
    });
    await this.page.keyboard.press("Enter");
  }

  /** Menus and hovers show what was known as they opened, and close if the editor takes the focus. */
  private async repeatUntil(goal: Locator, attempt: () => Promise<void>): Promise<void> {
    const deadline = Date.now() + PATIENCE;
    for (let timeout = GLANCE; ; timeout *= 1.5) {
      try {
        await attempt();
        return await goal.waitFor({ timeout });
      } catch (error) {
        if (Date.now() > deadline) throw error;
      }
    }
  }
}

function writeSettings(level: "User" | "Machine", settings: Settings): void {
  mkdirSync(join(DATA, level), { recursive: true });
  writeFileSync(join(DATA, level, "settings.json"), JSON.stringify(settings));
}
