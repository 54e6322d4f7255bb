#!/usr/bin/env node
// `npx ptyvisor`: hands over to the native executable, which is the command.

import { spawn } from 'node:child_process';
import { accessSync, chmodSync, constants } from 'node:fs';
import { constants as system } from 'node:os';
import { join } from 'node:path';

import { findBinaries } from './binaries.js';

function fail(error: unknown): never {
  console.error(`ptyvisor: ${(error as Error).message}`);
  process.exit(1);
}

function findExecutable(): string {
  const file = join(findBinaries(), process.platform === 'win32' ? 'ptyvisor.exe' : 'ptyvisor');
  try {
    accessSync(file, constants.X_OK);
  } catch {
    // Packagers and archives often drop the executable bit.
    chmodSync(file, 0o755);
  }
  return file;
}

try {
  const child = spawn(findExecutable(), process.argv.slice(2), { stdio: 'inherit' });
  // Passed on, so that `attach` can restore the terminal.
  for (const signal of ['SIGHUP', 'SIGINT', 'SIGTERM'] as const) process.on(signal, () => child.kill(signal));
  child.on('error', fail).on('exit', (code, signal) => process.exit(signal ? 128 + system.signals[signal] : code));
} catch (error) {
  fail(error);
}
