// Apps outside the checkout, each in a folder with a space in its name.
import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { root, startProgram, tempDir } from '../support/index.mjs';

/** Resolves with a program's output. What an outer `npm test` has put in the environment does not reach it. */
export async function run(command, args, cwd, env = {}) {
  const outer = /^(npm_config_(local_prefix|loglevel)|NODE_TEST_CONTEXT)$/;
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => !outer.test(name)));
  const shell = command === 'npm' && process.platform === 'win32';
  try {
    return (await promisify(execFile)(command, args, { cwd, shell, env: { ...inherited, ...env } })).stdout;
  } catch (error) {
    error.message += error.stdout ?? '';
    throw error;
  }
}

/** The tarball of the checkout as it is built now. */
export async function packCheckout() {
  const folder = tempDir();
  const name = await run('npm', ['pack', '--silent', '--ignore-scripts', '--pack-destination', folder], root);
  return join(folder, name.trim());
}

/** A tarball of a release: `kind` is `main` or `prebuilt`. */
export async function packRelease(kind, ...platform) {
  const folder = tempDir();
  const name = await run(process.execPath, ['scripts/pack-release.mjs', kind, folder, ...platform], root);
  return join(folder, name.trim());
}

/** A folder with a manifest and the smoke test. */
export function makeApp(manifest = {}) {
  const app = join(tempDir(), 'my äpp');
  mkdirSync(app);
  writeFileSync(join(app, 'package.json'), JSON.stringify({ name: 'app', version: '1.0.0', ...manifest }));
  copyFileSync(new URL('smoke.mjs', import.meta.url), join(app, 'smoke.mjs'));
  return app;
}

export const install = (app, ...args) =>
  run('npm', ['install', '--ignore-scripts', '--no-audit', '--no-fund', ...args], app);

/** Installs a tarball with no registry, and so with none of its dependencies. Returns its folder. */
export function unpack(tarball, app, name = 'ptyvisor') {
  const folder = join(app, 'node_modules', name);
  mkdirSync(folder, { recursive: true });
  execFileSync('tar', ['-xzf', '-', '--strip-components=1'], { cwd: folder, input: readFileSync(tarball) });
  return folder;
}

export const readManifest = (folder) => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));

export async function assertWorks(t, app, file = 'smoke.mjs') {
  assert.equal(await startProgram(t, process.execPath, [file], { cwd: app }).report(), 'ok');
}

/** For an app that npm has installed. */
export async function assertHasCommand(app) {
  const said = await run(join(app, 'node_modules', '.bin', 'ptyvisor'), ['--version'], app);
  // The executable has Cargo.toml's version.
  assert.equal(said, `ptyvisor ${readManifest(root).version}\n`);
}

/** Resolves with what the smoke test printed as it failed. */
export async function complaintOf(t, app, file = 'smoke.mjs') {
  const program = startProgram(t, process.execPath, [file], { cwd: app });
  assert.equal((await program.exit()).code, 1);
  return program.stderr;
}
