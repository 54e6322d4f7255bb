// What is particular to serving a daemon's sessions. With PTYVISOR_TEST_KIND=daemon, the other files run on one too.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { join } from 'node:path';
import { test } from 'node:test';
import { Supervisor } from 'ptyvisor';
import { inTime, root, startProgram, tempDir } from '../support/index.mjs';
import { ECHO, EVERYTHING, portClient, TRANSPORTS, watchView } from './support/links.mjs';

async function joinDaemon(t, socket) {
  const supervisor = await Supervisor.connect({ socket });
  t.after(() => supervisor.close());
  return supervisor;
}

for (const [transport, link] of TRANSPORTS) {
  test(`over a ${transport}, a later run of the app serves the same process and screen`, async (t) => {
    const socket = join(tempDir(), 'daemon.sock');
    const first = await joinDaemon(t, socket);
    const { epoch } = await first.open('a', { ...ECHO, metadata: { name: 'kept' } }).started();
    const earlier = (await link(t, first)).session('a');
    const earlierView = watchView(earlier);
    await earlierView.shows('ready');
    earlier.write('\x1b]0;titled\x07before\n');
    await earlierView.shows('before');
    await first.detach();
    assert.equal((await earlierView.event('pty-exit')).cause, 'detached');

    const client = await link(t, await joinDaemon(t, socket));
    assert.deepEqual(client.now.sessions, [
      { id: 'a', state: 'running', epoch, metadata: { name: 'kept' }, title: 'titled' },
    ]);
    const view = watchView(client.session('a'));
    await view.shows('before');
    client.session('a').write('after\n');
    await view.output('after', { epoch });
  });
}

test("a view follows what another of the daemon's clients does, and hears of the daemon's end", async (t) => {
  const socket = join(tempDir(), 'daemon.sock');
  const [served, other] = [await joinDaemon(t, socket), await joinDaemon(t, socket)];
  const client = await portClient(t, served, { ...EVERYTHING, open: () => ECHO });
  const view = watchView(client.session('a'));
  const session = other.open('a', ECHO);
  await view.shows('ready');
  const { epoch } = await session.restart();
  await view.event('pty-snapshot', { epoch });
  await client.when(({ sessions }) => sessions[0].epoch === epoch);

  const lost = once(served, 'daemon-lost');
  startProgram(t, process.execPath, [join(root, 'dist/cli.js'), '--socket', socket, 'shutdown']);
  await inTime(lost, 'the loss of the daemon');
  await view.event('session-closed');
  await client.when(({ sessions }) => sessions.length === 0);
  await assert.rejects(client.session('a').restart(), { code: 'ERR_CLOSED' });
});
