/** A user's first session. The workspace and the model's replies are in editors/test/conftest.py. */

import assert from "node:assert/strict";
import { variable, type Workbench, withWorkbench } from "./workbench.mts";

const MODEL_URL = variable("MODEL_URL");
const FINDING = "getOrder returns any account's order";
const LOWERED = "Any account may be able to cancel an order";
const FIX = 'return pool.query("SELECT * FROM orders WHERE id = $1 AND account = $2", [id, account]);';

async function staysOffUntilTrusted(code: Workbench) {
  await code.goTo("src/routes.ts");
  await code.status("Crossguard: off").click();
  await code.page.getByRole("button", { name: "Trust", exact: true }).click();
  await code.status("not found").waitFor();
  await code.closeDialog();
}

async function saysHowToInstallTheServer(code: Workbench) {
  await code.answer("pipx install", "Set the Path");
  await code.page.getByRole("textbox", { name: "crossguard.serverPath", exact: true }).fill("");
  await code.status("checks only").waitFor();
  await code.closeDialog();
}

async function checksOnOpening(code: Workbench) {
  await code.run("Notifications: Clear All Notifications");
  await code.run("View: Focus Problems");
  await code.problem("info", "Not seen: assertOwner").waitFor();
  await code.lens("Checks only: no model set up");
  await code.photograph("opened");
}

async function explainsAnUnresolvedImport(code: Workbench) {
  await code.goTo("src/routes.ts", 3, 33);
  await code.hover(/Tried.*src\/policy/s);
  await code.photograph("unresolved-import");
}

async function takesTheKey(code: Workbench) {
  await code.run("Developer: Set Log Level");
  await code.select("Crossguard");
  await code.page.getByPlaceholder(/Crossguard.*log level/i).waitFor();
  await code.select("Trace");
  await code.run("Crossguard: Set API Key");
  await code.page.locator(".quick-input-widget input[type=password]").fill(variable("API_KEY"));
  await code.page.keyboard.press("Enter");
  await code.notification("stored the key").waitFor();
  await code.lens("no consent");
}

async function reviewsOnSave(code: Workbench) {
  await code.goTo("src/routes.ts");
  await code.page.keyboard.press("Control+s");
  await code.notification(MODEL_URL).waitFor();
  await code.photograph("consent");
  await code.answer(MODEL_URL, "Allow");
  await code.problem("error", `${FINDING} (src/db/orders.ts:6)`).waitFor();
  await code.lens("Reviewed with");
  await code.status(/Crossguard: <?\$0\.\d\d of \$2\.00/).waitFor();
  await code.goTo("src/routes.ts", 9, 20);
  await code.hover("looked up by the id");
  await code.photograph("finding");
}

async function lowersWhatHingesOnTheImport(code: Workbench) {
  assert.match(await code.problem("warning", LOWERED).innerText(), /cross-file-unverified/);
  await code.goTo("src/routes.ts", 14, 20);
  assert.match(await code.hover("looked up by the id"), /assertOwner/);
  await code.photograph("lowered");
}

async function opensTheGuard(code: Workbench) {
  await code.goTo("src/routes.ts", 9, 20);
  const action = await code.quickFix("Open the guard");
  await code.photograph("actions");
  await code.choose(action);
  await code.activeTab("session.ts").waitFor();
  await code.cursor("Ln 4,").waitFor();
}

async function clearsAfterAFixInAnotherFile(code: Workbench) {
  await code.goTo("src/routes.ts", 9, 20);
  await code.choose(await code.quickFix("Open the defect"));
  await code.activeTab("orders.ts").waitFor();
  await code.cursor("Ln 6,").waitFor();
  await code.photograph("defect");
  await code.page.keyboard.press("Home");
  await code.page.keyboard.press("Shift+End");
  await code.page.keyboard.insertText(FIX);
  await code.page.keyboard.press("Control+s");
  await code.problem("error", FINDING).waitFor({ state: "hidden" });
  await code.photograph("fixed");
  await code.goTo("src/routes.ts");
  await code.lens("Reviewed with");
  await code.problem("warning", LOWERED).waitFor();
}

async function answersCommands(code: Workbench) {
  await (await code.lens("Reviewed with")).click();
  await code.report("scope", "getOrder").waitFor();
  await code.photograph("scope");
  await code.run("Crossguard: Check the Set-up");
  await code.report("set-up", "Version").waitFor();
  await code.photograph("set-up");
  await code.run("Crossguard: Show Status and Spending");
  await code.report("status", MODEL_URL).waitFor();
  await code.status("Crossguard").click();
  await code.select("Pause or Resume");
  await code.status("paused").waitFor();
  await code.photograph("paused");
}

async function keepsTheReviewOverARestart(code: Workbench) {
  await code.run("Crossguard: Restart the Server");
  // The pause has outlasted the server.
  await code.run("Crossguard: Pause or Resume");
  await code.status(/Crossguard: <?\$/).waitFor();
  await code.problem("warning", LOWERED).waitFor();
  await code.lens("Reviewed with");
}

async function dismissesWithAReason(code: Workbench) {
  await code.goTo("src/routes.ts", 14, 20);
  await code.choose(await code.quickFix("Dismiss this"));
  await code.problem("info", "needs a reason").waitFor();
  await code.cursor("Ln 14, Col 32").waitFor();
  await code.page.keyboard.press("Escape");
  await code.problem("warning", LOWERED).waitFor();
  await code.page.keyboard.insertText("the policy checks the owner");
  await code.page.getByText(/crossguard-ignore\stenant:\sthe\spolicy\schecks\sthe\sowner$/).waitFor();
  await code.problem("warning", LOWERED).waitFor({ state: "hidden" });
  await code.page.keyboard.press("Control+s");
  await code.lens("1 dismissed");
  await code.photograph("dismissed");
}

// The tree of problems has a row for each step of a trace, and draws only the rows that fit.
const user = { "problems.defaultViewMode": "table" };
const machine = {
  "crossguard.serverPath": "/nowhere/crossguard",
  "crossguard.baseUrl": MODEL_URL,
  "crossguard.reviewInterval": 0,
  "crossguard.trace.server": "verbose",
};
await withWorkbench({ user, machine }, async (code) => {
  for (const step of [
    staysOffUntilTrusted,
    saysHowToInstallTheServer,
    checksOnOpening,
    explainsAnUnresolvedImport,
    takesTheKey,
    reviewsOnSave,
    lowersWhatHingesOnTheImport,
    opensTheGuard,
    clearsAfterAFixInAnotherFile,
    answersCommands,
    keepsTheReviewOverARestart,
    dismissesWithAReason,
  ]) {
    console.log(`${Math.round(process.uptime())} s: ${step.name}`);
    await step(code);
  }
});
