// The packages of a release. The release workflow runs this file on every system.
import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { currentPlatform } from '../../dist/binaries.js';
import { assertWorks, complaintOf, makeApp, packRelease, readManifest, unpack } from './apps.mjs';

const [main, prebuilt] = await Promise.all([packRelease('main'), packRelease('prebuilt')]);
const name = `ptyvisor-${currentPlatform()}`;

function rewriteManifest(folder, changes) {
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ ...readManifest(folder), ...changes }));
}

test('the main package runs on its platform package, and neither has a script', async (t) => {
  const app = makeApp();
  const folders = [unpack(main, app), unpack(prebuilt, app, name)];
  const [ofMain, ofPrebuilt] = folders.map(readManifest);
  assert.equal(existsSync(join(folders[0], 'native')), false);
  assert.deepEqual([ofMain.scripts, ofPrebuilt.scripts], [undefined, undefined]);
  assert.deepEqual([ofPrebuilt.name, ...ofPrebuilt.os, ...ofPrebuilt.cpu], [name, process.platform, process.arch]);
  assert.equal(ofMain.optionalDependencies[name], ofPrebuilt.version);
  await assertWorks(t, app);
});

test('a platform package that is missing, or of another version, is named with the command that mends it', async (t) => {
  const app = makeApp();
  const { version } = readManifest(unpack(main, app));
  const advice = `Run "npm install ${name}@${version}"`;
  assert.ok((await complaintOf(t, app)).includes(`${name} is missing or incomplete. ${advice}`));

  rewriteManifest(unpack(prebuilt, app, name), { version: '0.0.1' });
  assert.ok((await complaintOf(t, app)).includes(`cannot use ${name} 0.0.1. ${advice}`));
});

test('a system with no platform package is told so', async (t) => {
  const app = makeApp();
  rewriteManifest(unpack(main, app), { optionalDependencies: {} });
  assert.ok((await complaintOf(t, app)).includes(`has no prebuilt package for ${currentPlatform()}`));
});
