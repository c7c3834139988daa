/** A review of the changed files shows a lost guard and a lost owner's condition. */

import { withWorkbench } from "./workbench.mts";

await withWorkbench({ user: { "problems.defaultViewMode": "table" } }, async (code) => {
  await code.status("Crossguard: off").click();
  await code.page.getByRole("button", { name: "Trust", exact: true }).click();
  await code.status("checks only").waitFor();
  await code.closeDialog();

  await code.run("Crossguard: Review Changed Files");
  await code.notification("Routes opened").waitFor();
  await code.run("View: Focus Problems");
  await code.problem("error", "GET /invoices/export has lost its guard").waitFor();
  await code.problem("error", "listInvoices no longer ties invoice to the caller").waitFor();
  await code.photograph("losses");
});
