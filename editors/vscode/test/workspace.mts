/** With no file open: review the project, open a finding from the view, and apply its fix. */

import { withWorkbench } from "./workbench.mts";

await withWorkbench({ user: {} }, async (code) => {
  const view = code.page.locator(".part.panel");
  const row = (text: string) => view.locator(".monaco-list-row", { hasText: text });
  await code.status("Crossguard: off").click();
  await code.page.getByRole("button", { name: "Trust", exact: true }).click();
  await code.status("checks only").waitFor();
  await code.closeDialog();

  await code.run("Crossguard: Review the Workspace");
  await view.getByText("Checked 7 files of example: 1 error.").waitFor();
  await Promise.all([code.page.waitForEvent("load"), code.run("Developer: Reload Window")]);
  await code.status("checks only").waitFor();
  await code.run("Crossguard: Show Findings");
  await row("raw SQL").waitFor();

  await code.run("Crossguard: Group Findings by Route");
  await row("GET /invoices/search").waitFor();
  await row("raw SQL").click();
  await code.activeTab("queries.ts").waitFor();
  await code.cursor("Ln 10,").waitFor();
  await code.run("View: Focus First Editor Group");
  await code.photograph("findings");

  await code.choose(await code.quickFix("Fix: "));
  const preview = code.page.locator(".bulk-edit-panel");
  await preview.locator(".edit-checkbox").first().click();
  await preview.locator(".edit-checkbox:checked").nth(2).waitFor();
  await preview.getByRole("button", { name: "Apply" }).click();
  await code.page.locator(".view-line", { hasText: "customer = $2" }).first().waitFor();
  await code.run("Crossguard: Show Findings");
  await view.getByText("Checked 7 files of example: no finding.").waitFor();
  await row("raw SQL").waitFor({ state: "hidden" });
});
