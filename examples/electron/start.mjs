// Bundles the page, then runs main.cjs in Electron: ELECTRON_PATH, or else the `electron` package.
import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { bundle } from '../frontend/bundle.mjs';
import { readCommandLine } from '../frontend/host.cjs';

const USAGE = 'npm run example:electron -- [--daemon] [--electron-flag=FLAG]... [COMMAND [ARG...]]';

function fail(message) {
  console.error(message);
  process.exit(1);
}

function findElectron() {
  try {
    return process.env.ELECTRON_PATH || createRequire(import.meta.url)('electron');
  } catch {
    return fail('This example needs Electron: run `npm install --no-save electron`, or set ELECTRON_PATH.');
  }
}

const { flags, launch } = readCommandLine(
  process.argv.slice(2),
  { daemon: { type: 'boolean' }, 'electron-flag': { type: 'string', multiple: true, default: [] } },
  USAGE,
);
const electron = findElectron();

const folder = mkdtempSync(join(tmpdir(), 'ptyvisor-example-'));
process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
for (const [name, content] of await bundle(new URL('page.mjs', import.meta.url))) {
  writeFileSync(join(folder, name), content);
}

// Chromium refuses to start its sandbox as root.
const switches = [...flags['electron-flag'], ...(process.getuid?.() === 0 ? ['--no-sandbox'] : [])];
const settings = JSON.stringify({ page: join(folder, 'index.html'), launch, daemon: flags.daemon });
const child = spawn(electron, [...switches, join(import.meta.dirname, 'main.cjs')], {
  stdio: 'inherit',
  // An editor's terminal may set ELECTRON_RUN_AS_NODE, which would leave Electron without windows.
  env: { ...process.env, ELECTRON_RUN_AS_NODE: undefined, PTYVISOR_EXAMPLE: settings },
});
child.on('error', (error) => fail(`Could not start ${electron}: ${error.message}`));
child.on('exit', (code) => process.exit(code ?? 1));
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => child.kill(signal));
