/** Finds the `crossguard` program. It is never looked for in the workspace, whose files are not trusted. */

import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";

export type Search = { program: string } | { problem: string };

const NAME = process.platform === "win32" ? "crossguard.exe" : "crossguard";

export function findProgram(chosen: string): Search {
  if (chosen === "" || chosen === "crossguard") {
    // An editor that the desktop starts often lacks the folder into which pipx and uv install.
    const folders = [...(process.env.PATH ?? "").split(delimiter), join(homedir(), ".local", "bin")];
    const program = folders
      .filter((folder) => isAbsolute(folder))
      .map((folder) => join(folder, NAME))
      .find(isExecutable);
    return program ? { program } : { problem: "The crossguard program was not found." };
  }
  const program = /^~[/\\]/.test(chosen) ? join(homedir(), chosen.slice(2)) : chosen;
  if (!isAbsolute(program)) return { problem: "The setting crossguard.serverPath must be a full path." };
  return isExecutable(program) ? { program } : { problem: `There is no program at ${program}.` };
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
