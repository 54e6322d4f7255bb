import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { bytesWritten, footprint, own, signalOwn, startHost, until } from '../support/index.mjs';
import { answers, ECHO, FLOOD, place } from './support.mjs';

const MIB = 1 << 20;

/** A client that takes the flood as a listener or a view, and prints what becomes of it. */
async function taker({ Supervisor, socket, as }) {
  const supervisor = await Supervisor.connect({ socket });
  const session = supervisor.get('flood');
  let taking = false;
  const take = ({ type }) => {
    if (type === 'pty-snapshot' && taking) console.log('skipped ahead');
    if (type === 'pty-data' && !taking) console.log('taking');
    taking ||= type === 'pty-data';
  };
  if (as === 'view') session.attach(take);
  else session.on('pty-data', take);
  session.on('pty-exit', ({ cause }) => console.log(cause));
  supervisor.on('daemon-lost', ({ error }) => console.log(JSON.stringify(error)));
}

/** A flood, and a client of it that has been frozen. */
async function withFrozen(t, as, env) {
  const { socket, connect, startChild } = place(t);
  const daemon = await startChild({ env });
  const supervisor = await connect();
  const { pid } = await supervisor.open('flood', FLOOD).started();
  const client = startHost(t, taker, { input: { socket, as } });
  await client.output(/taking/);
  const info = own(client.child.pid);
  signalOwn(info, 'SIGSTOP');
  const before = bytesWritten(pid);
  return {
    daemon,
    supervisor,
    client,
    flooded: () => bytesWritten(pid) - before,
    thaw: () => signalOwn(info, 'SIGCONT'),
  };
}

describe('a client that stops reading', () => {
  test('as a listener it blocks that process alone, until it reads again', async (t) => {
    const { supervisor, flooded, thaw } = await withFrozen(t, 'listener');
    const held = await until(async () => {
      const before = flooded();
      await sleep(200);
      return flooded() === before && { bytes: before };
    }, 'the process to block');
    assert.ok(held.bytes <= 4 * MIB, `${held.bytes} bytes wait`);
    assert.match(await supervisor.get('flood').text(), /a line of a flood/);
    await answers(supervisor.open('other', ECHO));
    thaw();
    await until(() => flooded() > 8 * MIB);
  });

  test('it does not keep what others start waiting for it', async (t) => {
    const { supervisor } = await withFrozen(t, 'listener');
    const session = supervisor.open('other', ECHO);
    await session.started();
    const began = performance.now();
    await answers(session);
    // A client that had asked for the start would be waited for until it is cut off, after 30 s.
    assert.ok(performance.now() - began < 25_000);
  });

  test('as a view it blocks nothing, costs little, and is skipped ahead', async (t) => {
    const { daemon, client, flooded, thaw } = await withFrozen(t, 'view');
    await until(() => flooded() > 64 * MIB);
    const { privateKb } = footprint(daemon.info.pid);
    assert.ok(privateKb < 32 * 1024, `the daemon holds ${privateKb} KB`);
    client.stdout = '';
    thaw();
    await client.output(/skipped ahead/);
  });

  test('it is cut off and told why, and the process runs on', async (t) => {
    const { supervisor, client, flooded, thaw } = await withFrozen(t, 'listener', { PTYVISOR_DAEMON_STALL_MS: '3000' });
    await until(() => flooded() > 8 * MIB);
    thaw();
    const { code, message } = await client.report();
    assert.equal(code, 'ERR_CUT_OFF');
    assert.match(message, /read nothing for 3s/);
    assert.match(client.stdout, /^disconnected$/m);
    assert.equal(supervisor.get('flood').state, 'running');
  });

  test('a paused stream is no reason to cut off a client that reads', async (t) => {
    const { connect, startChild } = place(t);
    await startChild({ env: { PTYVISOR_DAEMON_STALL_MS: '2000' } });
    const supervisor = await connect();
    const stream = supervisor.open('flood', FLOOD).stream();
    await until(() => stream.readableLength > 0);
    await sleep(2500);
    await answers(supervisor.open('other', ECHO));
  });
});
