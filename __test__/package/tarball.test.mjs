// The tarball of `npm pack`, and what bundlers and packagers do to it.
import assert from 'node:assert/strict';
import { chmodSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { runInNewContext } from 'node:vm';
import { createPackageWithOptions } from '@electron/asar';
import { build } from 'esbuild';
import { needsElectron, root, startElectron, startProgram, tempDir } from '../support/index.mjs';
import { assertWorks, complaintOf, makeApp, packCheckout, unpack } from './apps.mjs';

const tarball = await packCheckout();

function installed() {
  const app = makeApp({ main: 'main.cjs' });
  return { app, native: join(unpack(tarball, app), 'native') };
}

function bundle(app, options) {
  const files = { entryPoints: [join(app, 'smoke.mjs')], outfile: join(app, 'out', 'smoke.cjs') };
  return build({ ...files, bundle: true, platform: 'node', logLevel: 'error', ...options });
}

test('it works alone, with executables that are executable', async (t) => {
  const { app, native } = installed();
  for (const file of readdirSync(native)) assert.equal(statSync(join(native, file)).mode & 0o100, 0o100, file);
  await assertWorks(t, app);
});

const SERVES_A_PORT = `
  import { createServer } from 'node:http';
  import { Supervisor } from 'ptyvisor';
  import { serve, serveWebSocket } from 'ptyvisor/serve';
  const [supervisor, { port1, port2 }] = [new Supervisor(), new MessageChannel()];
  const stop = serve(supervisor, port1, { sessions: [] });
  const { type } = JSON.parse(await new Promise((resolve) => port2.once('message', resolve)));
  stop();
  try {
    serveWebSocket(supervisor, createServer(), { authorize: () => null });
  } catch ({ message }) {
    console.log(JSON.stringify([type, message]));
  }`;

test('without ws and xterm.js it serves a port, and says what a WebSocket needs', async (t) => {
  const { app } = installed();
  writeFileSync(join(app, 'serve.mjs'), SERVES_A_PORT);
  // Debian's Node also looks in the system's folders, which may have a ws.
  const program = startProgram(t, process.execPath, ['--no-global-search-paths', 'serve.mjs'], { cwd: app });
  assert.deepEqual(await program.report(), ['welcome', 'serveWebSocket needs the "ws" package: npm install ws']);
});

test('a dropped mode bit is repaired', async (t) => {
  const { app, native } = installed();
  for (const file of readdirSync(native)) chmodSync(join(native, file), 0o644);
  await assertWorks(t, app);
});

test('a dropped keeper is named, with what to do', async (t) => {
  const { app, native } = installed();
  rmSync(join(native, 'ptyvisor-keeper'));
  assert.match(await complaintOf(t, app), /my äpp.*ptyvisor-keeper.*ship this file beside ptyvisor\.node/);
});

test('an addon that is dropped, or is not for this system, is named, with what to do', async (t) => {
  const { app, native } = installed();
  writeFileSync(join(native, 'ptyvisor.node'), 'for another system');
  assert.match(await complaintOf(t, app), /Cannot load .*ptyvisor\.node\. Reinstall ptyvisor on the system/);
  rmSync(join(native, 'ptyvisor.node'));
  assert.match(await complaintOf(t, app), /has no native\/ptyvisor\.node.*ship all of its native folder/);
});

test('it works as an external of esbuild, and asks to be one when it is bundled', async (t) => {
  const { app } = installed();
  await bundle(app, { external: ['ptyvisor'] });
  await assertWorks(t, app, 'out/smoke.cjs');
  await bundle(app);
  assert.match(await complaintOf(t, app, 'out/smoke.cjs'), /Tell the bundler that "ptyvisor" is external/);
});

const ELECTRON_MAIN = `
  const { app } = require('electron');
  app.whenReady()
    .then(() => require('./out/smoke.cjs').finished)
    .catch((error) => console.log(JSON.stringify(error.message)))
    .then(() => app.quit());`;

/** What the smoke test says from inside an app.asar that has left out the files matching `pattern`. */
async function reportFromArchive(t, pattern) {
  const { app } = installed();
  await bundle(app, { external: ['ptyvisor'] });
  writeFileSync(join(app, 'main.cjs'), ELECTRON_MAIN);
  const archive = join(tempDir(), 'My App', 'app.asar');
  await createPackageWithOptions(app, archive, { unpack: pattern });
  return startElectron(t, archive).report();
}

test('an app.asar says what to unpack, and works once that is done', needsElectron(), async (t) => {
  const [, pattern] = /inside an archive.*Unpack "(.*?)"/.exec(await reportFromArchive(t));
  assert.equal(await reportFromArchive(t, pattern), 'ok');

  const manual = readFileSync(join(root, 'docs', 'packaging.md'), 'utf8');
  const forge = runInNewContext(/^```js\n(.*?)^```/ms.exec(manual)[1], { module: {} });
  assert.equal(forge.packagerConfig.asar.unpack, pattern);
  assert.ok(manual.includes(`asarUnpack: ['${pattern}']`));
});

test('an app.asar that has only the addon unpacked names the keeper', needsElectron(), async (t) => {
  assert.match(await reportFromArchive(t, '*.node'), /app\.asar\.unpacked.*ptyvisor-keeper.*outside any archive/);
});
