/** A user with no key takes up the first run's offer, and reviews with a model of the editor. */

import { execFileSync } from "node:child_process";
import { homedir } from "node:os";
import { join } from "node:path";
import { withWorkbench } from "./workbench.mts";

const vsix = join(homedir(), "scripted-model.vsix");
const vsce = join(import.meta.dirname, "..", "node_modules", "@vscode", "vsce", "vsce");
const lenient = ["--no-dependencies", "--allow-missing-repository", "--skip-license"];
execFileSync(process.execPath, [vsce, "package", ...lenient, "--out", vsix], {
  cwd: join(import.meta.dirname, "model-extension"),
});

const user = { "security.workspace.trust.enabled": false };
await withWorkbench({ user, extensions: [vsix] }, async (code) => {
  await code.goTo("src/routes.ts");
  await code.status("checks only").waitFor();
  await code.answer("A model can review too", "Choose a Model");
  await code.select("Scripted Small");
  await code.lens("no consent");

  await code.run("Review This File");
  await code.answer("editor://scripted", "Allow");
  await code.lens("Reviewed with");
  await code.status(/[1-9].* of 2M tokens/).waitFor();
  await code.run("View: Focus Problems");
  await code.problem("error", "getOrder returns any account's order").waitFor();
});
