// Other people's code against the layer: node-pty's own tests, its typings, and a program that depends on it.
// They come from the registry, so .ci/package runs this.
import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { install, makeApp, packCheckout, readManifest, run } from '../package/apps.mjs';
import { root, startProgram, supervise } from '../support/index.mjs';

const tarball = await packCheckout();
const app = makeApp();
await install(
  app,
  tarball,
  'node-pty@1.1.0',
  'mocha@12',
  `@types/node@${readManifest(root).devDependencies['@types/node']}`,
);

const LEFT_OUT = [
  // `open` is not in node-pty's typings.
  'should open a pty',
  // It counts every process on the machine with "node" in its command line, before and right after a kill.
  'should not leak child process',
];

test("node-pty's Unix tests pass", async (t) => {
  const upstream = join(app, 'node_modules', 'node-pty');
  const layer = "require('ptyvisor/node-pty')";
  writeFileSync(join(upstream, 'lib', 'index.js'), `module.exports = ${layer};`);
  writeFileSync(
    join(upstream, 'lib', 'unixTerminal.js'),
    `exports.UnixTerminal = function (...args) { return ${layer}.spawn(...args); };`,
  );
  // The package ships the tests without the file that they print.
  mkdirSync(join(upstream, 'fixtures'));
  writeFileSync(join(upstream, 'fixtures', 'utf8-character.txt'), 'æ');

  const mocha = join(app, 'node_modules', '.bin', 'mocha');
  const flags = ['--exit', '--timeout=30000', '--reporter=json', '--invert', `--grep=${LEFT_OUT.join('|')}`];
  // Some give a new Node process 200 ms to start, which a busy machine does not always manage.
  const tests = startProgram(t, mocha, [...flags, '--retries=5', 'lib/unixTerminal.test.js'], { cwd: upstream });
  await tests.exit();
  const { stats, failures } = JSON.parse(tests.stdout);
  assert.deepEqual([failures, stats.passes], [[], 11]);
});

test("the layer's types can stand wherever node-pty's do", async () => {
  const source = `
    import * as theirs from 'node-pty';
    import * as ours from 'ptyvisor/node-pty';
    export const module: typeof theirs = ours;
    export const same = (pty: theirs.IPty): ours.IPty => pty;
    type Options = theirs.IPtyForkOptions & theirs.IWindowsPtyForkOptions;
    export const name = (key: keyof Options): keyof (ours.IPtyForkOptions & ours.IWindowsPtyForkOptions) => key;`;
  writeFileSync(join(app, 'types.cts'), source);
  const tsc = join(root, 'node_modules', '.bin', 'tsc');
  await run(tsc, ['--noEmit', '--strict', '--module', 'nodenext', 'types.cts'], app);
});

test('run-pty works with ptyvisor as its node-pty, through an override', async (t) => {
  const user = makeApp({ dependencies: { 'run-pty': '4.1.0' }, overrides: { 'node-pty': `file:${tarball}` } });
  await install(user);
  assert.equal(readManifest(join(user, 'node_modules', 'node-pty')).name, 'ptyvisor');

  const session = (await supervise(t)).open('run-pty', {
    command: join(user, 'node_modules', '.bin', 'run-pty'),
    args: ['%', 'sh', '-c', 'read word; echo "got $word at $(stty size)"; exec cat', '%', 'sh', '-c', 'exit 3'],
    env: { NO_COLOR: '1' },
  });
  await session.waitFor('exit 3  ');
  for (const [keys, answer] of [
    ['1', 'dashboard'],
    ['hello\r', 'got hello at 24 80'],
    ['\x03', 'restart'],
  ]) {
    const answered = session.waitFor(answer, { from: 'now' });
    session.write(keys);
    await answered;
  }
  session.write('\x03');
  assert.equal((await session.ended()).exitCode, 0);
});
