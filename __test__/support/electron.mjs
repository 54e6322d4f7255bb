import { createRequire } from 'node:module';
import { tempDir } from './files.mjs';
import { startProgram } from './host.mjs';
import { lacking, needs } from './needs.mjs';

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

/** Runs `app`, a main script or a folder, in real Electron on a display of its own, as `startProgram` does. */
export function startElectron(t, app, { args = [], env, ...options } = {}) {
  const flags = ['--disable-gpu', '--disable-background-networking', `--user-data-dir=${tempDir()}`];
  if (process.getuid?.() === 0) flags.push('--no-sandbox');
  // Left to itself, xvfb-run tries the same display numbers as every other run, and races with them.
  const display = `--server-num=${100 + (process.pid % 20_000)}`;
  return startProgram(t, 'xvfb-run', [display, '--auto-servernum', electronPath(), ...flags, app, ...args], {
    ...options,
    env: { ELECTRON_RUN_AS_NODE: undefined, ...env },
  });
}
