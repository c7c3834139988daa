/** The example workspace with no settings and no key. Its picture is the one in the README. */

import assert from "node:assert/strict";
import { withWorkbench } from "./workbench.mts";

const ROUTE = "src/routes/invoices.ts";

const user = {
  "breadcrumbs.enabled": false,
  "editor.lightbulb.enabled": "off",
  "editor.matchBrackets": "never",
  "editor.occurrencesHighlight": "off",
  "window.title": "Crossguard's example workspace",
  "workbench.activityBar.location": "hidden",
};
await withWorkbench({ user }, async (code) => {
  await code.goTo(ROUTE);
  await code.status("Crossguard: off").click();
  await code.page.getByRole("button", { name: "Trust", exact: true }).click();
  await code.status("checks only").waitFor();
  await code.closeDialog();
  await code.run("Notifications: Clear All Notifications");

  await code.goTo(ROUTE, 12, 20);
  await code.choose(await code.quickFix("Open the defect"));
  await code.activeTab("queries.ts").waitFor();
  await code.run("View: Move Editor into Group Below");
  await code.run("View: Close Primary Side Bar");
  await code.page.locator(".editor-group-container.active .squiggly-error").first().waitFor();

  await code.lens("Checks only");
  await code.goTo(ROUTE, 12, 20);
  assert.match(await code.hover("confirmed"), /SQL/);
  await code.page.setViewportSize({ width: 1060, height: 880 });
  await code.run("Increase Editor Height");
  await code.run("Go to Next Problem (Error, Warning, Info)");
  await code.page.locator(".marker-widget", { hasText: "queries.ts" }).waitFor();
  await code.photograph("example");
});
