/** A new user meets each obstacle, and does what the editor says. */

import { variable, type Workbench, withWorkbench } from "./workbench.mts";

const MODEL_URL = variable("MODEL_URL");
const BUTTON = "Change the Setting";

async function typeKey(code: Workbench, key: string) {
  const input = code.page.locator(".quick-input-widget input[type=password]");
  await input.fill(key);
  await code.page.keyboard.press("Enter");
  await input.waitFor({ state: "hidden" });
}

async function save(code: Workbench, text = "") {
  await code.goTo("src/routes.ts", 5);
  await code.page.keyboard.insertText(text);
  await code.page.keyboard.press("Control+s");
}

async function asksForConsentAgain(code: Workbench) {
  await code.goTo("src/routes.ts");
  await code.status("checks only").waitFor();
  await code.run("Crossguard: Set API Key");
  await typeKey(code, "a-wrong-key");
  await code.lens("no consent");
  await save(code);
  await code.notification(MODEL_URL).waitFor();
  await code.run("Notifications: Show Notifications");
  await code.page.keyboard.press("Escape");
  await code.notification(MODEL_URL).waitFor({ state: "hidden" });
  await code.goTo("src/routes.ts");
  await code.run("Review This File");
  await code.notification(MODEL_URL).getByRole("button", { name: "Allow" }).click();
}

async function opensTheBudget(code: Workbench) {
  await code.answer(
    "too small: a review needs room for at least $0.05. Raise the setting crossguard.dailyBudget",
    BUTTON,
  );
  await code.page.getByRole("spinbutton", { name: "crossguard.dailyBudget", exact: true }).fill("1");
  await code.status("of $1.00").waitFor();
  await code.closeDialog();
  await code.lens("save for a model review");
}

async function asksForTheKey(code: Workbench) {
  await save(code);
  await code.answer("rejected the API key", BUTTON);
  await typeKey(code, variable("API_KEY"));
  await code.lens("save for a model review");
  await save(code);
  await code.lens("Reviewed with");
}

async function keepsTheReportFresh(code: Workbench) {
  await code.run("Crossguard: Show Status and Spending");
  await code.report("status", "consent given").waitFor();
  await code.run("Crossguard: Withdraw Consent");
  await code.report("status", "no consent to send code").waitFor();
  await code.run("Crossguard: Give Consent");
  await code.report("status", "consent given").waitFor();
}

async function staysPausedOverAReload(code: Workbench) {
  await code.run("Crossguard: Pause or Resume");
  await code.status("paused").waitFor();
  const reloaded = code.page.waitForEvent("load");
  await code.run("Developer: Reload Window");
  await reloaded;
  await code.status("paused").waitFor();
  await code.run("View: Focus First Editor Group");
  await save(code, "whilePaused();");
  await code.lens("paused");
}

const machine = { "crossguard.baseUrl": MODEL_URL, "crossguard.dailyBudget": 0.01 };
const user = { "security.workspace.trust.enabled": false, "crossguard.reviewInterval": 3600 };

await withWorkbench({ user, machine }, async (code) => {
  for (const step of [
    asksForConsentAgain,
    opensTheBudget,
    asksForTheKey,
    keepsTheReportFresh,
    staysPausedOverAReload,
  ]) {
    console.log(`${Math.round(process.uptime())} s: ${step.name}`);
    await step(code);
  }
});
