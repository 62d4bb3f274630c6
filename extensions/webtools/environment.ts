/** Finds the worker's Python environment, or has install.py make it: one for each lock file. */

import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { mkdir, utimes } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute, join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const WINDOWS = process.platform === "win32";
const FAILED = 5; // the exit status with which install.py explains a failure
// Versions for which every dependency has a wheel come first. uv can fetch a Python.
const PYTHONS = ["python3.14", "python3.13", "python3.12", "python3.11", "python3", "python", "py"];
const UV_PYTHON = ["uv", "run", "--no-project", "--isolated", "--python", ">=3.11,<3.15", "python"];
// What an activated project exports. The user's indexes, proxies and certificates stay in force.
const PROJECT_VARIABLES = [
  /^(PATH|PYTHON.*|VIRTUAL_ENV|CONDA_PREFIX|PYENV_DIR)$/i,
  /^(PIP|UV)_(TARGET|PREFIX|ROOT|USER|PYTHON|CONSTRAINT|OVERRIDE|EXCLUDE.*|PROJECT.*|WORKING_DIR.*)$/i,
];
const NO_PYTHON =
  "It needs uv, or Python 3.11 or newer with its venv module, on the PATH. Install uv " +
  "(https://docs.astral.sh/uv/) or Python (Debian, Ubuntu: apt install python3-venv; " +
  "macOS: brew install python; Windows: python.org).";

export const own = (file: string) => fileURLToPath(new URL(file, import.meta.url));
export const pythonIn = (folder: string) => join(folder, WINDOWS ? "Scripts/python.exe" : "bin/python");

/** The environment's folder, set up first if it is missing or `damaged`. */
export async function environment(damaged: boolean, announce: (text: string) => void, signal: AbortSignal) {
  const chosen = process.env[WINDOWS ? "LOCALAPPDATA" : "XDG_CACHE_HOME"] ?? "";
  const usual = join(homedir(), process.platform === "darwin" ? "Library/Caches" : ".cache");
  const key = createHash("sha256").update(readFileSync(own("requirements.lock"))).digest("hex").slice(0, 16);
  const folder = join(isAbsolute(chosen) ? chosen : usual, "webtools", "environments", key);
  if (!damaged && existsSync(pythonIn(folder))) {
    utimes(folder, new Date(), new Date()).catch(() => {}); // marks it as in use
    return folder;
  }
  announce("Installing webtools' Python packages. This happens once.");
  await install(folder, damaged, signal).catch(({ message }) => {
    throw new Error(`webtools could not set itself up. ${message}\nOnce that is mended, /webtools tries again.`);
  });
  return folder;
}

async function install(folder: string, replace: boolean, signal: AbortSignal): Promise<void> {
  const options = { cwd: dirname(folder), env: withoutProject(), signal, windowsHide: true };
  await mkdir(options.cwd, { recursive: true, mode: 0o700 });
  for (const [command, ...args] of [...PYTHONS.map((name) => [name]), UV_PYTHON]) {
    args.push("-I", "-S", "-X", "utf8", own("install.py"), folder, ...(replace ? ["--replace"] : []));
    try {
      return void (await promisify(execFile)(command, args, options));
    } catch (error: any) {
      signal.throwIfAborted();
      if (error.code === FAILED) throw new Error(error.stderr.trim());
      if (command === "uv" && error.stderr) throw new Error(`${NO_PYTHON}\nuv said: ${error.stderr.trim()}`);
    }
  }
  throw new Error(NO_PYTHON);
}

function withoutProject(): NodeJS.ProcessEnv {
  const inProject = (path: string) => join(path, sep).startsWith(join(process.cwd(), sep));
  const trusted = (path: string) => isAbsolute(path) && (!inProject(path) || inProject(homedir()));
  const PATH = (process.env.PATH ?? "").split(delimiter).filter(trusted).join(delimiter);
  const kept = Object.entries(process.env).filter(([name]) => !PROJECT_VARIABLES.some((kind) => kind.test(name)));
  return { ...Object.fromEntries(kept), PATH, NO_COLOR: "1" };
}
