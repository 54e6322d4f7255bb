// Real installs with npm, and the tools that users put the package through. Run by .ci/package.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { copyFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { test } from 'node:test';
import { currentPlatform } from '../../dist/binaries.js';
import { root } from '../support/index.mjs';
import {
  assertHasCommand,
  assertWorks,
  install,
  makeApp,
  packCheckout,
  packRelease,
  readManifest,
  run,
  unpack,
} from './apps.mjs';

const { devDependencies, peerDependencies = {} } = readManifest(root);
const asInCheckout = (name) => `${name}@${devDependencies[name]}`;

const tarball = await packCheckout();
const release = await packRelease('main');
const app = makeApp();
await install(
  app,
  tarball,
  devDependencies['@typescript/native'].replace('npm:', ''),
  ...['@types/node', ...Object.keys(peerDependencies)].map(asInCheckout),
  ...['publint@0.3', '@arethetypeswrong/cli@0.18', 'vite@8'],
);
const tool = (name, ...args) => run(join(app, 'node_modules', '.bin', name), args, app);
const tsc = (...args) => tool('tsc', '--noEmit', '--strict', '--target', 'es2022', ...args);

test('publint and arethetypeswrong find no fault', async () => {
  for (const file of [tarball, release]) {
    await tool('publint', 'run', file, '--strict');
    await tool('attw', file, '--no-definitely-typed');
  }
});

test('the types hold under nodenext, from both kinds of module, and under bundler', async () => {
  for (const file of ['consumer.mts', 'consumer.cts'])
    copyFileSync(new URL('consumer.ts', import.meta.url), join(app, file));
  await tsc('--module', 'nodenext', 'consumer.mts', 'consumer.cts');
  await tsc('--module', 'esnext', '--moduleResolution', 'bundler', 'consumer.mts');
});

test("each entry's types hold when it is the only one imported", async () => {
  for (const entry of ['ptyvisor', 'ptyvisor/node-pty', 'ptyvisor/serve', 'ptyvisor/renderer']) {
    writeFileSync(join(app, 'alone.mts'), `export * from '${entry}';`);
    await tsc('--module', 'nodenext', 'alone.mts');
  }
});

test('it works as an external of Vite', async (t) => {
  const config = `export default {
    build: {
      lib: { entry: 'smoke.mjs', formats: ['cjs'], fileName: () => 'smoke.cjs' },
      rolldownOptions: { external: [/^ptyvisor/, /^node:/] },
    },
  };`;
  writeFileSync(join(app, 'vite.config.mjs'), config);
  await tool('vite', 'build');
  await assertWorks(t, app, 'dist/smoke.cjs');
});

test('Vite bundles the renderer entry for a browser, with nothing of Node', async () => {
  const config = `export default {
    build: { outDir: 'page', lib: { entry: 'page.mjs', formats: ['es'], fileName: () => 'page.js' } },
  };`;
  writeFileSync(join(app, 'page.config.mjs'), config);
  writeFileSync(join(app, 'page.mjs'), "export { connect, mountTerminal } from 'ptyvisor/renderer';");
  await tool('vite', 'build', '--config', 'page.config.mjs');
  const page = readFileSync(join(app, 'page', 'page.js'), 'utf8');
  assert.match(page, /Start new session/);
  assert.doesNotMatch(page, /["']node:|browser-external|\bBuffer\.(from|alloc)|\bprocess\.(env|nextTick)/);
});

/** A registry on loopback that has these tarballs and nothing else. */
async function serveRegistry(t, tarballs) {
  const packages = new Map();
  for (const file of tarballs) {
    const manifest = readManifest(unpack(file, makeApp()));
    packages.set(manifest.name, { manifest, file });
  }
  const server = createServer(({ url, headers }, response) => {
    const [, name, download] = url.split('/');
    const { manifest, file } = packages.get(name) ?? {};
    if (!manifest) return response.writeHead(404).end('{}');
    if (download) return response.end(readFileSync(file));
    const dist = { tarball: `http://${headers.host}/${name}/package.tgz` };
    const versions = { [manifest.version]: { ...manifest, dist } };
    response.end(JSON.stringify({ name, 'dist-tags': { latest: manifest.version }, versions }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

test("an install of a release takes this system's platform package and no other", async (t) => {
  const names = Object.keys(readManifest(unpack(release, makeApp())).optionalDependencies);
  assert.equal(names.length, 8);
  const tarballs = [release];
  for (const name of names) tarballs.push(await packRelease('prebuilt', name.replace('ptyvisor-', '')));

  const user = makeApp();
  const usual = (await run('npm', ['config', 'get', 'registry'], user)).trim();
  const flags = [`--registry=${await serveRegistry(t, tarballs)}`, `--@xterm:registry=${usual}`, '--noproxy=127.0.0.1'];
  await install(user, 'ptyvisor', ...flags);
  const installed = readdirSync(join(user, 'node_modules')).filter((name) => name.startsWith('ptyvisor'));
  assert.deepEqual(installed.sort(), ['ptyvisor', `ptyvisor-${currentPlatform()}`]);
  for (const peer of Object.keys(peerDependencies))
    assert.equal(existsSync(join(user, 'node_modules', peer)), false, peer);
  await assertWorks(t, user);
  await assertHasCommand(user);
});
