/** Finding the `sidecar` command. Both settings are machine-scoped, so no workspace can choose what runs. */

import { constants } from "node:fs";
import { access, readdir, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { workspace } from "vscode";

export interface Program {
  path: string;
  /** To add to the editor's own. */
  env: Record<string, string>;
}

export class NotFound extends Error {}

const HOW_TO_INSTALL =
  'To install sidecar, run "pipx install ." or "uv tool install ." in its clone. ' +
  "If it is installed already, give its path in the setting sidecar.path.";

export async function findProgram(): Promise<Program> {
  const home = pathSetting("home");
  return { path: await findCommand(), env: home ? { SIDECAR_HOME: home } : {} };
}

async function findCommand(): Promise<string> {
  const chosen = pathSetting("path");
  if (chosen) {
    if (await isExecutable(chosen)) return chosen;
    throw new NotFound(`The setting sidecar.path names ${chosen}, which is not a program.`);
  }
  const name = process.platform === "win32" ? "sidecar.exe" : "sidecar";
  const folders = [...(process.env.PATH ?? "").split(delimiter), ...(await installFolders())];
  // A relative entry of PATH could lead into the workspace.
  for (const path of folders.filter(isAbsolute).map((folder) => join(folder, name))) {
    if (await isExecutable(path)) return path;
  }
  throw new NotFound(HOW_TO_INSTALL);
}

function pathSetting(name: "path" | "home"): string {
  const value = workspace.getConfiguration("sidecar").get<unknown>(name);
  const path = typeof value === "string" ? value.trim().replace(/^~(?=$|[/\\])/, homedir) : "";
  if (path && !isAbsolute(path)) {
    throw new Error(`The setting sidecar.${name} must be a full path, or start with ~.`);
  }
  return path;
}

/** Where pipx, uv and `pip --user` put commands. An editor started from the desktop often lacks them on PATH. */
async function installFolders(): Promise<string[]> {
  const { PIPX_BIN_DIR, UV_TOOL_BIN_DIR, XDG_BIN_HOME, APPDATA } = process.env;
  const folders = [PIPX_BIN_DIR, UV_TOOL_BIN_DIR, XDG_BIN_HOME, join(homedir(), ".local", "bin")];
  if (process.platform === "darwin") {
    folders.push(...(await forEachPython(join(homedir(), "Library", "Python"), "bin")));
  } else if (process.platform === "win32" && APPDATA) {
    folders.push(...(await forEachPython(join(APPDATA, "Python"), "Scripts")));
  }
  return folders.filter((folder) => folder !== undefined);
}

async function forEachPython(parent: string, scripts: string): Promise<string[]> {
  const versions = await readdir(parent).catch(() => []);
  versions.sort((a, b) => b.localeCompare(a, "en", { numeric: true }));
  return versions.map((version) => join(parent, version, scripts));
}

async function isExecutable(path: string): Promise<boolean> {
  try {
    await access(path, constants.X_OK);
    return (await stat(path)).isFile();
  } catch {
    return false;
  }
}
