import { chownSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tempDir } from './files.mjs';
import { startProgram } from './host.mjs';
import { lacking, needs } from './needs.mjs';

/** Chromium's flags for reaching nothing but this machine: left alone, it fetches dictionaries and updates. */
export const OFFLINE = [
  '--disable-background-networking',
  '--no-proxy-server',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost',
];

const NOBODY = 65534;
const isRoot = process.getuid?.() === 0;

/** Electron's executable: ELECTRON_PATH, else the `electron` package's. Undefined when there is neither. */
export function electronPath() {
  try {
    return process.env.ELECTRON_PATH || createRequire(import.meta.url)('electron');
  } catch {
    return undefined;
  }
}

/** `needs`, for a test that calls `startElectron`. */
export function needsElectron() {
  const path = electronPath();
  return path ? needs(path, 'xvfb-run') : lacking('Electron (ELECTRON_PATH or the electron package)');
}

/** Electron's flags for a test, with a profile of its own. */
export const electronFlags = (profile = tempDir()) => ['--disable-gpu', ...OFFLINE, `--user-data-dir=${profile}`];

/** Runs a command on a display of its own, as `startProgram` does. */
export function startOnDisplay(t, command, { env, ...options } = {}) {
  // Left to itself, xvfb-run tries the same display numbers as every other run, and races with them.
  const display = [`--server-num=${100 + (process.pid % 20_000)}`, '--server-args=-screen 0 1280x1024x24'];
  return startProgram(t, 'xvfb-run', [...display, '--auto-servernum', ...command], {
    ...options,
    env: { ELECTRON_RUN_AS_NODE: undefined, ...env },
  });
}

/**
 * Runs `app`, a main script or a folder, in real Electron, as `startOnDisplay` does.
 * Chromium does not start its sandbox as root. So root goes without it, or, given a `home` that everyone can reach,
 * runs the app as nobody.
 */
export function startElectron(t, app, { args = [], flags = [], home, ...options } = {}) {
  const command = [electronPath(), ...electronFlags(home), ...flags, app, ...args];
  if (!isRoot) return startOnDisplay(t, command, options);
  if (!home) return startOnDisplay(t, command.toSpliced(1, 0, '--no-sandbox'), options);
  chownSync(home, NOBODY, NOBODY);
  const env = { ...options.env, HOME: home, TMPDIR: home };
  return startOnDisplay(t, command, { ...options, uid: NOBODY, gid: NOBODY, cwd: home, env });
}
