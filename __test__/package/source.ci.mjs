// Installs that build the last commit from nothing. Run by .ci/package.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { root, tempDir } from '../support/index.mjs';
import { assertHasCommand, assertWorks, install, makeApp, run } from './apps.mjs';

// What is tested is that a build happens, so the builds share their dependencies and skip the slow optimisations.
const QUICK = {
  CARGO_TARGET_DIR: tempDir(),
  CARGO_PROFILE_RELEASE_OPT_LEVEL: '0',
  CARGO_PROFILE_RELEASE_LTO: 'off',
  CARGO_PROFILE_RELEASE_CODEGEN_UNITS: '64',
};

async function freshClone() {
  const clone = join(tempDir(), 'a clone');
  await run('git', ['clone', '--quiet', root, clone]);
  return clone;
}

test('npm pack in a fresh clone builds a tarball that works alone, with no script run', async (t) => {
  const [clone, app] = [await freshClone(), makeApp()];
  const name = await run('npm', ['pack', '--silent'], clone, QUICK);
  await install(app, join(clone, name.trim()));
  await assertWorks(t, app);
  await assertHasCommand(app);
});

test('an install from a git URL builds itself', async (t) => {
  const app = makeApp();
  await run('npm', ['install', '--no-audit', '--no-fund', `git+${pathToFileURL(root)}`], app, QUICK);
  await assertWorks(t, app);
  await assertHasCommand(app);
});

test('npm ci in a fresh clone builds nothing', async () => {
  const clone = await freshClone();
  await run('npm', ['ci', '--no-audit', '--no-fund'], clone);
  assert.deepEqual(
    ['node_modules', 'native', 'dist'].filter((name) => existsSync(join(clone, name))),
    ['node_modules'],
  );
});
