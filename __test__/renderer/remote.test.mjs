// A session as the other side of a link uses it, over each transport.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { MessageChannel } from 'node:worker_threads';
import { build } from 'esbuild';
import { connect } from 'ptyvisor/renderer';
import { serve } from 'ptyvisor/serve';
import { isAlive, record, root, sh, startHost, supervise } from '../support/index.mjs';
import {
  ECHO,
  EVERYTHING,
  portClient,
  roundTrip,
  servedPort,
  TRANSPORTS,
  watchedClient,
  watchView,
} from './support/links.mjs';

async function openEcho(supervisor, id = 'a', spec = {}) {
  const session = supervisor.open(id, { ...ECHO, ...spec });
  await session.waitFor('ready');
  return session;
}

for (const [transport, link] of TRANSPORTS) {
  describe(`over a ${transport}`, () => {
    test('a view gets a snapshot and then the output, and input arrives byte for byte', async (t) => {
      const supervisor = await supervise(t);
      await supervisor.open('a', sh('echo ready; exec cat', { raw: true })).waitFor('ready');
      const remote = (await link(t, supervisor)).session('a');
      const view = watchView(remote);
      await view.shows('ready');
      assert.equal(view.events[0].type, 'pty-snapshot');
      assert.ok(view.events[0].data instanceof Uint8Array);

      assert.equal(remote.write('größe 端末 '), true);
      remote.write(Uint8Array.of(0, 0xff, 0xfe, 0x41, 0).subarray(1, 4));
      remote.write('end');
      await view.shows('end');
      assert.deepEqual(
        view.bytes(),
        Buffer.concat([Buffer.from('größe 端末 '), Buffer.of(0xff, 0xfe), Buffer.from('Aend')]),
      );
    });

    test('resize, paste, restart and stop act on the session', async (t) => {
      const supervisor = await supervise(t);
      const session = await openEcho(supervisor, 'a', { resume: { args: ['-c', 'stty size; exec cat'] } });
      const remote = (await link(t, supervisor)).session('a');
      await remote.paste('pasted', { submit: true });
      await session.waitFor('pasted');

      remote.resize(101, 31);
      const started = await remote.restart({ mode: 'resume' });
      assert.deepEqual(started, await session.started());
      await session.waitFor('31 101');

      await remote.stop();
      assert.equal(isAlive(started.pid), false);
      assert.equal(remote.write('x'), false);
      await assert.rejects(remote.paste('x'), { code: 'ERR_NOT_RUNNING' });
    });

    test('watch lists the granted sessions and follows their state, epoch and title', async (t) => {
      const supervisor = await supervise(t);
      await openEcho(supervisor, 'private');
      const first = await openEcho(supervisor, 'mine/1', { metadata: { n: 1 } });
      const client = await link(t, supervisor, { sessions: (id) => id.startsWith('mine/') });
      const summary = { id: 'mine/1', state: 'running', epoch: first.epoch, metadata: { n: 1 }, title: '' };
      assert.deepEqual(client.now, { link: { state: 'up' }, sessions: [summary] });

      first.write('\x1b]0;a title\x07\n');
      await client.when(({ sessions }) => sessions[0].title === 'a title');
      supervisor.open('mine/2', sh('exit 3'));
      await client.when(({ sessions }) => sessions[1]?.state === 'ended');
      await first.close();
      await client.when(({ sessions }) => sessions.length === 1 && sessions[0].id === 'mine/2');
    });

    test('nothing reaches or leaves a session outside the grant', async (t) => {
      t.mock.method(console, 'error', () => {});
      const supervisor = await supervise(t);
      const secret = await openEcho(supervisor, 'secret');
      const { epoch } = secret;
      await openEcho(supervisor);
      const client = await link(t, supervisor, { sessions: ['a'], open: () => ECHO });
      const remote = client.session('secret');
      const view = watchView(remote);
      remote.resize(33, 11);
      const calls = [
        remote.restart(),
        remote.paste('typed'),
        remote.stop(),
        remote.close(),
        client.session('new').restart(),
      ];
      remote.write('typed\n');
      await Promise.all(calls.map((call) => assert.rejects(call, { code: 'ERR_NOT_GRANTED' })));

      secret.write('later\n');
      await secret.waitFor('later');
      await roundTrip(client);
      assert.deepEqual([secret.state, secret.epoch, secret.cols], ['running', epoch, 80]);
      assert.doesNotMatch(await secret.text(), /typed/);
      assert.deepEqual(view.events, []);
      assert.equal(supervisor.get('new'), undefined);
    });
  });
}

test('a read-only grant shows a session and changes nothing', async (t) => {
  const supervisor = await supervise(t);
  const session = await openEcho(supervisor);
  const remote = (await portClient(t, supervisor, { sessions: ['a'], readOnly: true, open: () => ECHO })).session('a');
  await watchView(remote).shows('ready');
  assert.equal(remote.write('x'), false);
  remote.resize(33, 11);
  for (const call of [remote.paste('x'), remote.restart(), remote.stop(), remote.close()]) {
    await assert.rejects(call, { code: 'ERR_NOT_GRANTED' });
  }
  assert.deepEqual([session.state, session.cols], ['running', 80]);
});

test('an id taken out of the grant is shown no further', async (t) => {
  const supervisor = await supervise(t);
  const session = await openEcho(supervisor);
  const sessions = ['a'];
  const client = await portClient(t, supervisor, { sessions });
  const view = watchView(client.session('a'));
  await view.shows('ready');
  // No update of the list is under way, which would notice the loss by chance.
  await roundTrip(client);
  sessions.pop();
  session.write('withheld\n');
  await view.event('session-closed');
  await client.when((now) => now.sessions.length === 0);
  assert.doesNotMatch(view.shown(), /withheld/);
});

test('input for a dead process never reaches its replacement, however late it comes', async (t) => {
  const supervisor = await supervise(t);
  const session = await openEcho(supervisor);
  const { port } = servedPort(t, supervisor);
  const held = [];
  const slowPort = { postMessage: (message) => held.push(message), start() {}, close: () => port.close() };
  slowPort.addEventListener = port.addEventListener.bind(port);
  slowPort.removeEventListener = port.removeEventListener.bind(port);
  const client = watchedClient(t, slowPort);
  await client.linked('up');

  assert.equal(client.session('a').write('stale key\n'), true);
  const paste = client.session('a').paste('stale paste', { submit: true });
  await session.restart();
  for (const message of held) port.postMessage(message);
  await assert.rejects(paste, { code: 'ERR_NOT_RUNNING' });
  session.write('current\n');
  await session.waitFor('current');
  assert.doesNotMatch(await session.text(), /stale/);
});

test('input after a restart call waits for the process that it starts', async (t) => {
  const supervisor = await supervise(t);
  const session = await openEcho(supervisor);
  // Before the link is even up.
  const remote = watchedClient(t, servedPort(t, supervisor).port).session('a');
  const restarted = remote.restart();
  assert.equal(remote.write('for the next\n'), true);
  await restarted;
  assert.equal(remote.write('and more\n'), true);
  await session.waitFor(/for the next[^]*and more/);
});

test('input from before the link is up goes to the running process, in order, and not to a later restart', async (t) => {
  const supervisor = await supervise(t);
  const session = await openEcho(supervisor);
  const early = () => watchedClient(t, servedPort(t, supervisor).port).session('a');
  const first = early();
  assert.equal(first.write('one '), true);
  await first.paste('two', { submit: true });
  await session.waitFor('one two');

  const second = early();
  second.write('stale\n');
  second.restart();
  second.write('current\n');
  await session.waitFor('current');
  assert.doesNotMatch(await session.text(), /stale/);
});

test('a view follows its id across close and reopen, and Grant.open lets the other side do both', async (t) => {
  const supervisor = await supervise(t);
  const client = await portClient(t, supervisor, {
    sessions: ['a'],
    open: (id) => sh(`echo ${id} $(stty size); exec cat`),
  });
  const remote = client.session('a');
  const view = watchView(remote);
  remote.resize(90, 20);
  const first = await remote.restart();
  assert.deepEqual([first.cause, first.mode], ['open', 'fresh']);
  await view.shows('a 20 90');

  await remote.close();
  assert.equal(supervisor.get('a'), undefined);
  await view.event('session-closed');
  await openEcho(supervisor);
  await view.shows('ready');
  assert.equal(view.all('session-closed').length, 1);
});

test('without Grant.open, the other side neither opens nor closes an id', async (t) => {
  const supervisor = await supervise(t);
  await openEcho(supervisor);
  const client = await portClient(t, supervisor);
  await assert.rejects(client.session('b').restart(), { code: 'ERR_CLOSED' });
  await assert.rejects(client.session('a').close(), { code: 'ERR_NOT_GRANTED' });
  assert.deepEqual(
    supervisor.list().map(({ id }) => id),
    ['a'],
  );
});

test('a failed start rejects the restart with its cause, and the link stays up', async (t) => {
  const supervisor = await supervise(t);
  const open = (id) => (id === 'missing' ? { command: 'no-such-program' } : { cols: 0 });
  const client = await portClient(t, supervisor, { ...EVERYTHING, open });
  await assert.rejects(client.session('missing').restart(), { code: 'ENOENT', message: /no-such-program/ });
  await assert.rejects(client.session('bad spec').restart(), { name: 'RangeError', message: /cols/ });
  assert.equal(client.now.link.state, 'up');
});

test('a view of a session with no screen is told why it gets nothing', async (t) => {
  const supervisor = await supervise(t);
  await supervisor.open('a', { ...ECHO, screen: false }).started();
  const view = watchView((await portClient(t, supervisor)).session('a'));
  assert.equal((await view.event('pty-failed')).error.code, 'ERR_NO_SCREEN');
});

for (const [how, leave] of Object.entries({
  detaches: ({ view }) => view.detach(),
  'closes its client': ({ client }) => client.close(),
  'loses its port': ({ port }) => port.close(),
  'is no longer served': ({ stop }) => stop(),
})) {
  test(`a window that ${how} releases its attachment`, async (t) => {
    const supervisor = await supervise(t);
    const session = supervisor.open('a', { ...ECHO, unviewedTimeoutMs: 500 });
    const release = session.retain();
    const { port, stop } = servedPort(t, supervisor);
    const client = watchedClient(t, port);
    const view = watchView(client.session('a'));
    await view.shows('ready');
    release();
    const log = record(session, ['session-closed']);
    leave({ view, client, port, stop });
    await log.event('session-closed');
  });
}

test('when serving stops, calls reject, the link is down and no listener is left', async (t) => {
  const supervisor = await supervise(t);
  await openEcho(supervisor);
  const served = Array.from({ length: 20 }, () => servedPort(t, supervisor));
  assert.equal(supervisor.listenerCount('session-state'), 1);
  const client = watchedClient(t, served[0].port);
  await client.linked('up');
  const call = client.session('a').stop();
  for (const { stop } of served) stop();
  await assert.rejects(call, { code: 'ERR_DISCONNECTED' });
  assert.deepEqual(client.now.link, { state: 'down' });
  assert.equal(client.session('a').write('x'), false);
  assert.deepEqual(supervisor.eventNames(), []);
});

for (const [what, sessions] of Object.entries({ throws: () => assert.fail('a bug'), 'is async': async () => false })) {
  test(`a grant function that ${what} ends that link with a server fault, and grants nothing`, async (t) => {
    const supervisor = await supervise(t);
    await openEcho(supervisor);
    const warnings = t.mock.method(process, 'emitWarning', () => {});
    const client = watchedClient(t, servedPort(t, supervisor, { sessions }).port);
    assert.deepEqual(await client.linked('refused'), { state: 'refused', code: 1011, reason: 'server fault' });
    assert.deepEqual(client.now.sessions, []);
    assert.match(warnings.mock.calls[0].arguments[1].detail, /a bug|synchronous/);
  });
}

test('a wrong argument throws at the call and names the field', async (t) => {
  const supervisor = await supervise(t);
  const { port1 } = new MessageChannel();
  const client = await portClient(t, supervisor);
  const remote = client.session('a');
  for (const [call, name, message] of [
    [() => serve(Promise.resolve(supervisor), port1, EVERYTHING), 'TypeError', /supervisor/],
    [() => serve(supervisor, { postMessage() {} }, EVERYTHING), 'TypeError', /port/],
    [() => serve(supervisor, port1), 'TypeError', /grant/],
    [() => serve(supervisor, port1, { sessions: 'a' }), 'TypeError', /grant.sessions/],
    [() => serve(supervisor, port1, { sessions: [], readonly: true }), 'TypeError', /readonly/],
    [() => connect(undefined), 'TypeError', /port/],
    [() => connect('ftp://127.0.0.1'), 'TypeError', /URL/],
    [() => client.session(''), 'TypeError', /id/],
    [() => client.session('é'.repeat(513)), 'RangeError', /id/],
    [() => remote.attach(), 'TypeError', /listener/],
    [() => remote.write(1), 'TypeError', /data/],
    [() => remote.write(new Uint8Array(2 ** 24 + 1)), 'RangeError', /16 MiB/],
    [() => remote.paste('x', { submit: 1 }), 'TypeError', /submit/],
    [() => remote.resize(0, 24), 'RangeError', /cols/],
    [() => remote.resize(80, 2.5), 'RangeError', /rows/],
    [() => remote.restart({ mode: 'again' }), 'TypeError', /mode/],
    [() => remote.setColors({ foreground: 'red', background: '#000000' }), 'TypeError', /colors/],
  ]) {
    assert.throws(call, { name, message, code: /^ERR_/ }, String(call));
  }
  await roundTrip(client);
  assert.equal(client.now.link.state, 'up');
});

test('the renderer entry bundles for a browser, and serve loads ws only for a WebSocket', async (t) => {
  const stdin = { contents: "export * from 'ptyvisor/renderer'", resolveDir: root };
  const { metafile } = await build({ stdin, bundle: true, platform: 'browser', write: false, metafile: true });
  const foreign = Object.keys(metafile.inputs).filter((file) => !/<stdin>|dist\/(renderer|wire)\/|addon-/.test(file));
  assert.deepEqual(foreign, []);

  const host = startHost(t, async () => {
    await import('ptyvisor/serve');
    const { cache } = (await import('node:module')).createRequire(`${process.cwd()}/`);
    return Object.keys(cache).filter((file) => /node_modules.(ws|@xterm)/.test(file));
  });
  assert.deepEqual(await host.report(), []);
});
