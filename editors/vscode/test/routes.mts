/** The Routes view leads to a handler, and the handler's lens to its guard. */

import { withWorkbench } from "./workbench.mts";

await withWorkbench({ user: {} }, async (code) => {
  await code.goTo("src/app.ts");
  await code.status("Crossguard: off").click();
  await code.page.getByRole("button", { name: "Trust", exact: true }).click();
  await code.status("checks only").waitFor();
  await code.closeDialog();

  await code.run("Crossguard: Show Routes");
  await code.page.locator(".customview-tree .monaco-list-row", { hasText: "GET /" }).first().click();
  await code.activeTab("invoices.ts").waitFor();
  const lens = await code.lens("GET /invoices/search");
  await code.photograph("routes");
  await lens.click();
  await code.activeTab("session.ts").waitFor();
});
