/** With only a query helper open, an injection shows once it is saved, and goes with its mend. */

import assert from "node:assert/strict";
import { type Workbench, withWorkbench } from "./workbench.mts";

const HELPER = "src/db/orders.ts";
const FINDING = /SQL.*reached from src\/routes.ts:9/;

async function saveQuery(code: Workbench, line: string) {
  await code.goTo(HELPER, 6, 3);
  await code.page.keyboard.press("Shift+End");
  await code.page.keyboard.insertText(line);
  await code.page.keyboard.press("Control+s");
  await code.page.locator(".tab.dirty").waitFor({ state: "hidden" });
}

async function showsAnInjectionUntilItIsMended(code: Workbench) {
  await code.goTo(HELPER);
  await code.status("Crossguard: off").click();
  await code.page.getByRole("button", { name: "Trust", exact: true }).click();
  await code.status("checks only").waitFor();
  await code.closeDialog();
  await code.run("View: Focus Problems");
  await code.lens("Checks only");

  await saveQuery(code, 'return pool.query("SELECT * FROM orders WHERE id = " + id);');
  await code.problem("error", FINDING).waitFor();
  assert.deepEqual(await code.page.locator(".tab .label-name").allInnerTexts(), ["orders.ts"]);
  await code.photograph("helper");
  await saveQuery(code, 'return pool.query("SELECT * FROM orders WHERE id = $1", [id]);');
  await code.problem("error", FINDING).waitFor({ state: "hidden" });
}

async function keepsTheFindingWhenAPreviewClosesTheRoute(code: Workbench) {
  await saveQuery(code, 'return pool.query("SELECT * FROM orders WHERE id = " + id);');
  await code.run("View: Close All Editors");
  await code.problem("error", FINDING).waitFor({ state: "hidden" });
  await code.page.locator(".explorer-folders-view").getByText("routes.ts").click();
  await code.problem("error", /SQL.*orders.ts:6/).waitFor();
  await code.page.locator(".editor-instance .view-line", { hasText: "await getOrder" }).click();
  await code.choose(await code.quickFix("Open the defect"));
  await code.activeTab("orders.ts").waitFor();
  await code.problem("error", /SQL.*orders.ts:6/).waitFor({ state: "hidden" });
  assert.deepEqual(await code.page.locator(".tab .label-name").allInnerTexts(), ["orders.ts"]);
  await code.lens("Checks only");
  await code.problem("error", FINDING).waitFor();
}

await withWorkbench({ user: { "problems.defaultViewMode": "table" } }, async (code) => {
  await showsAnInjectionUntilItIsMended(code);
  await keepsTheFindingWhenAPreviewClosesTheRoute(code);
});
