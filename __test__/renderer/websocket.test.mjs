// Who gets a WebSocket, and what happens when one is lost.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { test } from 'node:test';
import { serveWebSocket } from 'ptyvisor/serve';
import { WebSocket, WebSocketServer } from 'ws';
import { inTime, record, supervise } from '../support/index.mjs';
import { disguisePeers, ECHO, EVERYTHING, servedSocket, watchedClient, watchView } from './support/links.mjs';

async function serveEcho(t, options) {
  const supervisor = await supervise(t);
  const session = supervisor.open('a', ECHO);
  return { supervisor, session, ...(await servedSocket(t, supervisor, options)) };
}

/** `'welcome'`, or the code that the socket was closed with. */
async function knock(url, headers = {}) {
  const socket = new WebSocket(url, { headers });
  const [answer] = await inTime(Promise.race([once(socket, 'message'), once(socket, 'close')]), 'an answer');
  socket.terminate();
  return typeof answer === 'number' ? answer : JSON.parse(answer).type;
}

test("by default only the server's own page gets in, and only under a loopback host name", async (t) => {
  const authorize = t.mock.fn(() => EVERYTHING);
  const { url, host } = await serveEcho(t, { authorize });
  const cases = [
    [{}, 'welcome'],
    [{ host: 'app.example' }, 'welcome'],
    [{ origin: `http://${host}` }, 'welcome'],
    [{ origin: 'http://localhost:3000', host: 'LOCALHOST:3000' }, 'welcome'],
    [{ origin: 'https://[::1]', host: '[::1]:443' }, 'welcome'],
    [{ origin: 'http://other.example' }, 4403],
    [{ origin: 'http://127.0.0.1:1' }, 4403],
    [{ origin: 'null' }, 4403],
    [{ origin: 'http://rebound.example', host: 'rebound.example' }, 4403],
    [{ origin: 'http://localhost.example', host: 'localhost.example' }, 4403],
  ];
  for (const [headers, expected] of cases) assert.equal(await knock(url, headers), expected, JSON.stringify(headers));
  assert.equal(authorize.mock.callCount(), cases.filter(([, expected]) => expected === 'welcome').length);
});

test('`origins` names the pages that get in', async (t) => {
  const { url, host } = await serveEcho(t, { origins: ['https://App.example/', 'app://main'] });
  assert.equal(await knock(url, { origin: 'https://app.example', host: 'api.example' }), 'welcome');
  assert.equal(await knock(url, { origin: 'app://main' }), 'welcome');
  for (const origin of ['http://app.example', 'app://other', 'null', `http://${host}`]) {
    assert.equal(await knock(url, { origin }), 4403, origin);
  }
});

test('a peer beyond loopback needs `allowRemote`', async (t) => {
  for (const [address, allowRemote, expected] of [
    ['192.0.2.1', false, 4408],
    ['::ffff:192.0.2.1', false, 4408],
    ['2001:db8::1', false, 4408],
    ['::ffff:127.0.0.1', false, 'welcome'],
    ['::1', false, 'welcome'],
    ['192.0.2.1', true, 'welcome'],
  ]) {
    const { server, url } = await serveEcho(t, { allowRemote });
    disguisePeers(server, address);
    assert.equal(await knock(url, { 'x-forwarded-for': '127.0.0.1' }), expected, address);
  }
});

test('`authorize` decides the rest, and a refusal is not retried', async (t) => {
  t.mock.method(process, 'emitWarning', () => {});
  const answers = {
    stranger: [() => null, 4401],
    forgetful: [() => undefined, 4401],
    empty: [() => ({ sessions: [], open: () => ECHO }), 4404],
    absent: [async () => ({ sessions: ['b'] }), 4404],
    throws: [() => Promise.reject(new Error('a secret')), 1011],
    sloppy: [() => true, 1011],
  };
  const { url } = await serveEcho(t, { authorize: (request) => answers[request.url.split('?')[1]][0]() });
  for (const [name, [, code]] of Object.entries(answers)) {
    const client = watchedClient(t, `${url}?${name}`);
    const phases = [];
    client.session('a').watch(({ phase }) => phases.push(phase));
    const early = client.session('a').restart();
    const link = await client.linked('refused');
    assert.equal(link.code, code, name);
    assert.doesNotMatch(link.reason, /secret|^$/);
    assert.deepEqual(phases, ['connecting', 'refused']);
    await assert.rejects(early, { code: 'ERR_REFUSED' });
  }
});

test('a cut link reconnects and carries on from a snapshot; input meanwhile is refused', async (t) => {
  const { session, url, cut } = await serveEcho(t);
  const client = watchedClient(t, url.replace('ws:', 'http:'));
  const remote = client.session('a');
  const view = watchView(remote);
  await view.shows('ready');
  cut();
  await client.linked('down');
  assert.equal(remote.write('lost\n'), false);
  session.write('while away\n');
  await view.shows('while away');
  assert.equal(remote.write('back\n'), true);
  await view.output('back');
  assert.doesNotMatch(await session.text(), /lost/);
});

test('a link that goes silent is given up by both ends', async (t) => {
  t.mock.timers.enable({ apis: ['setInterval'] });
  const supervisor = await supervise(t);
  const session = supervisor.open('a', { ...ECHO, unviewedTimeoutMs: 500 });
  const release = session.retain();
  const { server, url } = await servedSocket(t, supervisor);
  const upgraded = once(server, 'upgrade');
  const client = watchedClient(t, url);
  await watchView(client.session('a')).shows('ready');
  release();
  const [, socket] = await upgraded;
  socket.pause().cork();

  const log = record(session, ['session-closed']);
  t.mock.timers.tick(30_000);
  assert.equal(client.now.link.state, 'down');
  client.close();
  assert.equal(socket.destroyed, false);
  t.mock.timers.tick(30_000);
  await log.event('session-closed');
});

test('other paths are left to their own listeners, or refused when there is none', async (t) => {
  const { supervisor, server, host, url, stop } = await serveEcho(t, { path: '/one' });
  const stopSecond = serveWebSocket(supervisor, server, { path: '/two', authorize: () => null });
  assert.deepEqual([await knock(url), await knock(`ws://${host}/two`)], ['welcome', 4401]);
  await assert.rejects(knock(`ws://${host}/other`), /404/);
  stopSecond();

  const other = new WebSocketServer({ noServer: true });
  server.on('upgrade', (...args) => other.handleUpgrade(...args, (socket) => socket.close(4000)));
  assert.equal(await knock(`ws://${host}/other`), 4000);
  stop();
  assert.equal(server.listenerCount('upgrade'), 1);
});

test('a client that is still being authorised is not served after a stop or its own reset', async (t) => {
  const grants = [];
  const { supervisor, server, url, stop } = await serveEcho(t, {
    authorize: () => new Promise((grant) => grants.push(grant)),
  });
  const impatient = new WebSocket(url).on('error', () => {});
  const [, socket] = await once(server, 'upgrade');
  impatient.terminate();
  socket.destroy(new Error('reset'));
  grants[0](EVERYTHING);

  const late = knock(url);
  await once(server, 'upgrade');
  stop();
  grants[1](EVERYTHING);
  await assert.rejects(late, /503/);
  assert.deepEqual(supervisor.eventNames(), []);
});

test('wrong options throw at the call', async (t) => {
  const supervisor = await supervise(t);
  const authorize = () => null;
  assert.throws(() => serveWebSocket(supervisor, () => {}, { authorize }), /"server"/);
  for (const [options, message] of [
    [{}, /authorize/],
    [{ authorize, path: 'pty' }, /path/],
    [{ authorize, origins: ['*'] }, /origins/],
    [{ authorize, origins: 'https://app.example' }, /origins/],
    [{ authorize, allowRemote: 'no' }, /allowRemote/],
    [{ authorize, origin: [] }, /"origin"/],
  ]) {
    assert.throws(() => serveWebSocket(supervisor, createServer(), options), { name: 'TypeError', message });
  }
});
