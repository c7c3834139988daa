/** The extension starts for Vue, Svelte and Astro files, with no other extension that knows them. */

import { withWorkbench } from "./workbench.mts";

const user = { "problems.defaultViewMode": "table", "security.workspace.trust.enabled": false };
await withWorkbench({ user }, async (code) => {
  await code.run("View: Focus Problems");
  for (const file of ["Note.vue", "Note.svelte", "Note.astro"]) {
    await code.goTo(file);
    await code.problem("error", new RegExp(`xss.*${file}`)).waitFor();
  }
});
