// A view that is slow, frozen or flooded.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import headless from '@xterm/headless';
import { record, sh, supervise, until } from '../support/index.mjs';
import { portClient, roundTrip, servedPort, TRANSPORTS, watchView } from './support/links.mjs';

const MIB = 2 ** 20;
const FLOOD =
  'stty -echo; echo ready; read go; yes 0123456789012345678901234567890123456789 | head -c 12000000; echo finished; exec cat';

/** A view that deals with nothing until `thaw()`. */
async function frozenView(client) {
  let thaw;
  const frozen = new Promise((resolve) => (thaw = resolve));
  const view = watchView(client.session('a'), () => frozen);
  await view.shows('ready');
  return Object.assign(view, { thaw });
}

for (const [transport, link] of TRANSPORTS) {
  test(`over a ${transport}, a frozen view costs a bounded amount, stalls nothing, and catches up`, async (t) => {
    const supervisor = await supervise(t);
    const session = supervisor.open('a', sh(FLOOD));
    const client = await link(t, supervisor);
    const view = await frozenView(client);
    session.write('\n');
    await session.waitFor('finished');
    // A key brings the next snapshot forward, but not for a view that has yet to catch up.
    client.session('a').write('typed\n');
    await session.waitFor('typed');
    await roundTrip(client);
    assert.ok(view.shown().length < 1.5 * MIB, `${view.shown().length} bytes were sent`);
    assert.doesNotMatch(view.shown(), /finished/);

    view.thaw();
    await view.shows('finished');
    assert.equal(view.events.at(-1).type, 'pty-snapshot');
    client.session('a').write('live again\n');
    await view.output('live again');
  });
}

test('a frozen view still counts as a view, and hears of a closing that it missed', async (t) => {
  const supervisor = await supervise(t);
  const session = supervisor.open('a', sh(FLOOD, { unviewedTimeoutMs: 500 }));
  const release = session.retain();
  const view = await frozenView(await portClient(t, supervisor));
  release();
  session.write('\n');
  await session.waitFor('finished');
  await sleep(700);
  assert.equal(session.state, 'running');

  await session.close();
  view.thaw();
  await view.event('session-closed');
});

test('a view that falls behind on the last output of a closing session hears of the closing', async (t) => {
  const supervisor = await supervise(t);
  const farewell = 'trap "yes | head -c 3000000; exit" TERM HUP; echo ready; while :; do read line; done';
  const session = supervisor.open('a', sh(farewell, { graceMs: 60_000 }));
  const client = await portClient(t, supervisor);
  const view = await frozenView(client);
  await session.close();
  await roundTrip(client);
  assert.equal(client.now.link.state, 'up');
  view.thaw();
  await view.event('session-closed');
});

test('a burst within the window arrives whole', async (t) => {
  const supervisor = await supervise(t);
  const session = supervisor.open('a', sh('stty -echo; echo ready; read go; seq 100000; echo finished; exec cat'));
  const view = watchView((await portClient(t, supervisor)).session('a'));
  await view.shows('ready');
  session.write('\n');
  await view.shows('finished');
  assert.deepEqual(
    view.text().match(/\d+/g),
    Array.from({ length: 100000 }, (_, index) => String(index + 1)),
  );
});

test('a slow view ends on the same screen as the session', async (t) => {
  const supervisor = await supervise(t);
  const session = supervisor.open('a', sh('echo ready; read go; seq 600000; echo finished; exec cat'));
  const terminal = new headless.Terminal({ allowProposedApi: true });
  const view = watchView((await portClient(t, supervisor)).session('a'), async ({ type, data }) => {
    if (type === 'pty-snapshot') terminal.write('\x1bc');
    if (data) await new Promise((resolve) => terminal.write(data, resolve));
    await sleep(30);
  });
  await view.shows('ready');
  session.write('\n');
  await session.waitFor('finished');
  const lines = () => {
    const { active } = terminal.buffer;
    return Array.from({ length: active.length }, (_, row) => active.getLine(row).translateToString(true));
  };
  await until(() => lines().includes('finished'));
  assert.equal(lines().join('\n').trimEnd(), (await session.text({ scrollback: true })).trimEnd());
});

test('a frozen window is sent one change to the list, however many there are', async (t) => {
  const supervisor = await supervise(t);
  const { port } = servedPort(t, supervisor);
  const notices = [];
  port.on('message', (text) => typeof text === 'string' && notices.push(JSON.parse(text)));
  const log = record(supervisor, ['pty-title']);
  const session = supervisor.open('a', { command: 'cat', raw: true });
  for (let count = 1; count <= 20; count++) {
    session.write(`\x1b]0;title ${count}\x07`);
    await log.event('pty-title', { title: `title ${count}` });
  }
  port.postMessage('{"type":"sessions-ack"}');
  await until(() => notices.at(-1)?.changed?.[0].title === 'title 20');
  assert.deepEqual(
    notices.map(({ type }) => type),
    ['welcome', 'sessions', 'sessions'],
  );
});
