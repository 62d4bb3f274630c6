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
// The exit statuses with which install.py explains itself.
const FAILED = 5;
const MUST_BUILD = 6;
const VERSIONS = ["3.14", "3.13", "3.12", "3.11"];
const PYTHONS = [
  ...VERSIONS.map((version) => [`python${version}`]),
  ...(WINDOWS ? VERSIONS.map((version) => ["py", `-${version}`]) : []),
  ["python3"],
  ["python"],
  ["uv", "run", "--no-project", "--isolated", "--python", ">=3.11,<3.15", "python"], // may fetch one
];
// What an activated project exports. The user's indexes, proxies and certificates stay in force.
const PROJECT_VARIABLES = [
  /^(PATH|PYTHON.*|VIRTUAL_ENV|CONDA_PREFIX|PYENV_DIR)$/i,
  /^(PIP|UV)_(TARGET|PREFIX|ROOT|USER|PYTHON|CONSTRAINT|OVERRIDE|EXCLUDE.*|PROJECT.*|WORKING_DIR.*)$/i,
];
const NO_PYTHON =
  "It needs uv, or Python 3.11 to 3.14 with its venv module, on the PATH. Install uv " +
  "(https://docs.astral.sh/uv/) or Python (Debian, Ubuntu: apt install python3-venv; " +
  "macOS: brew install python; Windows: python.org).";

export const own = (file: string) => fileURLToPath(new URL(file, import.meta.url));
export const pythonIn = (folder: string) => join(folder, WINDOWS ? "Scripts/python.exe" : "bin/python");

/** The environment's folder, set up first if it is missing or `damaged`. */
export async function environment(damaged: boolean, announce: (text: string) => void, signal: AbortSignal) {
  const chosen = process.env.XDG_CACHE_HOME ?? "";
  // Not AppData on Windows: what the Store's Python writes there lands in a folder of its own.
  const usual = join(homedir(), process.platform === "darwin" ? "Library/Caches" : ".cache");
  const key = createHash("sha256").update(readFileSync(own("requirements.lock"))).digest("hex").slice(0, 16);
  const folder = join(isAbsolute(chosen) ? chosen : usual, "webtools", "environments", key);
  if (!damaged && existsSync(pythonIn(folder))) {
    utimes(folder, new Date(), new Date()).catch(() => {}); // marks it as in use
    return folder;
  }
  announce("Installing webtools' Python packages. This happens once.");
  await install(folder, damaged, announce, signal).catch(({ message }) => {
    throw new Error(`webtools could not set itself up. ${message}\nOnce that is mended, /webtools tries again.`);
  });
  return folder;
}

/** Uses the first Python that has wheels for every package, or else the first that can build them. */
async function install(folder: string, replace: boolean, announce: (text: string) => void, signal: AbortSignal) {
  const options = { cwd: dirname(folder), env: withoutProject(), signal, windowsHide: true };
  await mkdir(options.cwd, { recursive: true, mode: 0o700 });
  const script = ["-I", "-S", "-X", "utf8", own("install.py"), folder, ...(replace ? ["--replace"] : [])];

  async function offer([command, ...args]: string[], ...flags: string[]) {
    try {
      await promisify(execFile)(command, [...args, ...script, ...flags], options);
      return { status: 0, said: "" };
    } catch (error: any) {
      signal.throwIfAborted();
      return { status: error.code, said: String(error.stderr ?? "").trim() };
    }
  }

  let builder: { python: string[]; warning: string } | undefined;
  let uvSaid = "";
  for (const python of PYTHONS) {
    const { status, said } = await offer(python);
    if (status === 0) return;
    if (status === FAILED) throw new Error(said);
    if (status === MUST_BUILD) builder ??= { python, warning: said };
    if (python[0] === "uv" && said) uvSaid = `\nuv said: ${said}`;
  }
  if (!builder) throw new Error(NO_PYTHON + uvSaid);
  announce(`${builder.warning} Building now, which can take minutes.`);
  const { status, said } = await offer(builder.python, "--build");
  if (status !== 0) throw new Error(`${builder.warning}\n${said}`);
}

function withoutProject(): NodeJS.ProcessEnv {
  const inProject = (path: string) => join(path, sep).startsWith(join(process.cwd(), sep));
  const trusted = (path: string) => isAbsolute(path) && (!inProject(path) || inProject(homedir()));
  const PATH = (process.env.PATH ?? "").split(delimiter).filter(trusted).join(delimiter);
  const kept = Object.entries(process.env).filter(([name]) => !PROJECT_VARIABLES.some((kind) => kind.test(name)));
  return { ...Object.fromEntries(kept), PATH, NO_COLOR: "1" };
}
