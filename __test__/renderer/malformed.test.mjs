// Messages that `connect` would never send. Each may end its own connection, and nothing else.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { WebSocket } from 'ws';
import { inTime, seeded, supervise } from '../support/index.mjs';
import { ECHO, portClient, servedPort, servedSocket, watchView } from './support/links.mjs';

const json = JSON.stringify;

function binary(header, data = 'x') {
  const text = Buffer.from(json(header));
  const length = Buffer.alloc(4);
  length.writeUInt32BE(text.length);
  return new Uint8Array(Buffer.concat([length, text, Buffer.from(data)]));
}

/** Each sends frames on a new connection, and resolves with its close code, or with `'alive'` if it still answers. */
async function senders(t, supervisor, grant) {
  const { url } = await servedSocket(t, supervisor, { authorize: () => grant });
  const exchange = (frames, send, listen) =>
    inTime(
      new Promise((resolve) => {
        listen((notice) => notice.includes('"call":987654321') && resolve('alive'), resolve);
        for (const frame of [...frames, json({ type: 'stop', call: 987654321, id: 'none' })]) send(frame);
      }),
      'an answer',
    );
  return {
    async port(frames) {
      const { port } = servedPort(t, supervisor, grant);
      const listen = (heard, closed) =>
        port.on('message', (data) => (data.closeCode ? closed(data.closeCode) : heard(data)));
      return exchange(frames, (frame) => port.postMessage(frame), listen).finally(() => port.close());
    },
    async socket(frames) {
      const socket = new WebSocket(url).on('error', () => {});
      await once(socket, 'open');
      const listen = (heard, closed) => socket.on('message', heard).on('close', closed);
      return exchange(frames, (frame) => socket.send(frame), listen).finally(() => socket.terminate());
    },
  };
}

/** A session outside the grant, with a view on another connection; the result checks that neither was disturbed. */
async function bystander(t, supervisor) {
  const session = supervisor.open('bystander', ECHO);
  const remote = (await portClient(t, supervisor)).session('bystander');
  const view = watchView(remote);
  await view.shows('ready');
  const { epoch } = session;
  return async () => {
    remote.write('undisturbed\n');
    await view.shows('undisturbed');
    assert.deepEqual([session.epoch, session.cols, (await session.text()).trim()], [epoch, 80, 'ready\nundisturbed']);
  };
}

test('each kind of bad message ends its connection with the code that says why', async (t) => {
  const supervisor = await supervise(t);
  const checkBystander = await bystander(t, supervisor);
  const { port, socket } = await senders(t, supervisor, { sessions: ['a'], open: () => ECHO });
  const attach = json({ type: 'attach', view: 1, id: 'a' });
  const write = { type: 'write', id: 'a', target: 1 };
  const cases = {
    'a good one': [[attach, binary(write, Buffer.alloc(2 ** 24))], 'alive'],
    'no JSON': [['{'], 1008],
    'no object': [['null'], 1008],
    'deep nesting': [['['.repeat(16000)], 1008],
    'an inherited type': [[json({ type: 'constructor' })], 1008],
    'a command to run': [[json({ type: 'restart', call: 1, id: 'a', mode: 'fresh', command: 'sh' })], 1008],
    'a size of zero': [[json({ type: 'resize', id: 'a', size: { cols: 0, rows: 1 } })], 1008],
    'input that is not bytes': [[json({ ...write, data: 'x' })], 1008],
    'a short frame': [[Uint8Array.of(0, 0)], 1008],
    'a header beyond its frame': [[Uint8Array.of(255, 255, 255, 255, 0)], 1008],
    'one view twice': [[attach, attach], 1008],
    'an ack for nothing': [[attach, json({ type: 'ack', view: 1, sent: 1e9 })], 1008],
    'too many views': [Array.from({ length: 1025 }, (_, view) => json({ type: 'attach', view, id: 'a' })), 1008],
    'a long header': [[json({ type: 'ping', padding: 'x'.repeat(20000) })], 1009],
    'too much input': [[binary(write, Buffer.alloc(2 ** 24 + 2 ** 15))], 1009],
  };
  for (const [name, [frames, expected]] of Object.entries(cases)) {
    assert.deepEqual([await port(frames), await socket(frames)], [expected, expected], name);
  }
  for (const value of [null, 7, { type: 'ping' }, new Map(), new ArrayBuffer(8)])
    assert.equal(await port([value]), 1008);
  assert.equal(supervisor.get('a'), undefined);
  await checkBystander();
});

test('mutated messages are served or refused, never a fault', async (t) => {
  const supervisor = await supervise(t);
  const checkBystander = await bystander(t, supervisor);
  const { epoch } = await supervisor.open('a', ECHO).started();
  const { port, socket } = await senders(t, supervisor, { sessions: ['a'], open: () => ECHO });
  const random = seeded(5);
  const colors = { foreground: '#ffffff', background: '#000000' };
  const valid = [
    { type: 'attach', view: 2, id: 'a' },
    { type: 'detach', view: 1 },
    { type: 'ack', view: 1, sent: 1 },
    { type: 'sessions-ack' },
    { type: 'write', id: 'a', target: epoch },
    { type: 'paste', call: 1, id: 'a', target: 'restarted', submit: true },
    { type: 'resize', id: 'a', size: { cols: 50, rows: 10 } },
    { type: 'colors', id: 'a', colors },
    { type: 'restart', call: 1, id: 'a', mode: 'resume', size: { cols: 50, rows: 10 }, colors },
    { type: 'close', call: 1, id: 'a' },
  ];
  const odd = [
    undefined,
    null,
    true,
    -1,
    0,
    1.5,
    2 ** 53,
    '',
    '\0',
    '\ud800',
    '__proto__',
    'bystander',
    [],
    ['a'],
    {},
    { cols: 1e9 },
  ];

  function mutant() {
    const message = { ...random.pick(valid) };
    if (random.chance(0.3) && message.id) message.id = 'bystander';
    if (random.chance(0.4)) message[random.pick(Object.keys(message))] = random.pick(odd);
    const hasData = ['write', 'paste'].includes(message.type) !== random.chance(0.05);
    if (!hasData) return random.chance(0.1) ? json(message).slice(0, random.int(0, 30)) : json(message);
    const frame = binary(message, random.bytes(random.int(0, 40)));
    if (random.chance(0.3)) frame[random.int(0, frame.length - 1)] = random.int(0, 255);
    return frame;
  }

  const outcomes = new Set();
  for (let round = 0; round < 600; round++) {
    const frames = [json({ type: 'attach', view: 1, id: 'a' }), ...Array.from({ length: random.int(1, 3) }, mutant)];
    outcomes.add(await (round % 6 === 0 ? socket : port)(frames));
  }
  outcomes.delete(1009);
  assert.deepEqual([...outcomes].sort(), [1008, 'alive'], `seed ${random.seed}`);
  await checkBystander();
});
