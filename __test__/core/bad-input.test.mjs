import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { inspect } from 'node:util';
import { superviseAndRecord } from '../support/index.mjs';
import { answers, ECHO, IDLE } from './specs.mjs';

function assertRefused(call, field, types = [TypeError, RangeError]) {
  assert.throws(call, (error) => {
    assert.ok(
      types.some((type) => error instanceof type),
      inspect(error),
    );
    assert.match(error.code, /^ERR_[A-Z_]+$/);
    assert.ok(error.message.includes(field), `"${error.message}" does not name ${field}`);
    assert.ok(error.message.length < 1000, 'the message is too long to read');
    return true;
  });
}

const BAD_SIZES = [0, -1, NaN, 70_000, 2001, 1.5, Infinity, 2 ** 32 + 80, '80', null];
const circular = {};
circular.self = circular;

// The field that the error must name, and the specs that are wrong in it.
const BAD_SPECS = {
  command: [{ command: '' }, { command: 7 }, { command: null }, { command: 'ca\0t' }, { resume: { command: 'ca\0t' } }],
  args: [{ args: 'one' }, { args: [1] }, { args: [undefined] }, { args: ['a\0b'] }, { resume: { args: ['\0'] } }],
  cwd: [{ cwd: 7 }, { cwd: '/tmp\0' }],
  env: [
    { env: 'A=1' },
    { env: { A: 1 } },
    { env: { A: '\0' } },
    { env: { 'A\0': '' } },
    { env: { 'A=B': '' } },
    { env: { '': 'x' } },
    { env: new Map([['A', '1']]) },
    { env: Promise.resolve({}) },
    { resume: { env: Promise.resolve({}) } },
  ],
  cols: BAD_SIZES.map((cols) => ({ cols })),
  rows: BAD_SIZES.map((rows) => ({ rows })),
  restart: [{ restart: 'sometimes' }, { restart: true }],
  when: [{ restart: {} }, { restart: { when: 'sometimes' } }],
  delayMs: [-1, NaN, '5'].map((delayMs) => ({ restart: { when: 'always', delayMs } })),
  stableMs: [{ restart: { when: 'always', stableMs: -1 } }],
  attempts: [-1, 1.5].map((attempts) => ({ restart: { when: 'always', attempts } })),
  graceMs: [-1, NaN, '5'].map((graceMs) => ({ graceMs })),
  baseEnv: [{ baseEnv: 'none' }, { baseEnv: [1] }, { baseEnv: ['A\0'] }],
  raw: [{ raw: 'yes' }],
  descendants: [{ descendants: 'spare' }],
  launch: [{ launch: 'cat' }],
  resume: [{ resume: '--continue' }, { resume: Promise.resolve({}) }],
  metadata: [{ metadata: circular }, { metadata: 1n }, { metadata: () => {} }, { metadata: Promise.resolve(1) }],
  columns: [{ columns: 80 }, { resume: { columns: 80 } }, { restart: { when: 'always', columns: 80 } }],
};

describe('bad input', () => {
  for (const [field, specs] of Object.entries(BAD_SPECS)) {
    test(`a spec that is wrong in ${field} throws at open, names it, and changes nothing`, async (t) => {
      const { supervisor, log } = await superviseAndRecord(t);
      const ended = supervisor.open('ended', ECHO);
      await ended.stop();
      const before = log.events.length;
      for (const spec of specs) {
        for (const id of ['new', 'ended']) {
          assertRefused(() => (supervisor.open(id, { ...IDLE, ...spec }), assert.fail(`took ${inspect(spec)}`)), field);
        }
      }
      assert.deepEqual([supervisor.list().length, ended.state, log.events.length], [1, 'ended', before]);
      await ended.restart();
      await answers(ended, log);
    });
  }

  test('a wrong id, spec or mode throws at open', async (t) => {
    const { supervisor } = await superviseAndRecord(t);
    for (const id of ['', 'a\0b', 'half \ud83d', 7, undefined, null])
      assertRefused(() => supervisor.open(id, IDLE), 'id');
    for (const spec of [null, 'cat', ['cat'], Promise.resolve(IDLE)])
      assertRefused(() => supervisor.open('a', spec), 'spec', [TypeError]);
    assertRefused(() => supervisor.open('a', { ['x'.repeat(1e6)]: 1 }), 'xxx');
    assertRefused(() => supervisor.open('a', IDLE, { mode: 'again' }), 'mode');
    assertRefused(() => supervisor.open('a', IDLE, { mood: 'fresh' }), 'mood');
    assert.deepEqual(supervisor.list(), []);
  });

  test('a wrong argument to a session throws at the call, and changes nothing', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const session = supervisor.open('a', ECHO);
    await session.started();
    for (const size of [...BAD_SIZES, undefined]) {
      assertRefused(() => session.resize(size, 30), 'cols');
      assertRefused(() => session.resize(100, size), 'rows');
    }
    for (const data of [7, null, undefined, {}, ['a']]) assertRefused(() => session.write(data), 'data', [TypeError]);
    for (const name of ['SIGNOPE', 'KILL', '', 'toString', 9, undefined]) {
      assertRefused(() => session.signal(name), 'signal');
    }
    assertRefused(() => session.restart({ mode: 'again' }), 'mode');
    assertRefused(() => session.restart({ mood: 'fresh' }), 'mood');
    assertRefused(() => supervisor.open('a', ECHO, { mode: 'again' }), 'mode');
    assertRefused(() => supervisor.open('a', ECHO, 'resume'), 'options');
    await answers(session, log);
    assert.deepEqual([log.outline(), session.state, session.cols, session.rows], [['pty-started'], 'running', 80, 24]);
  });

  test('a field that is undefined counts as left out', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const fields = Object.keys(BAD_SPECS).filter((name) => !/^(when|delayMs|stableMs|attempts|columns)$/.test(name));
    const spec = { ...Object.fromEntries(fields.map((name) => [name, undefined])), ...ECHO };
    await answers(supervisor.open('a', spec, { mode: undefined }), log);
  });

  test('an id is at most 1,024 bytes', async (t) => {
    const { supervisor } = await superviseAndRecord(t);
    for (const id of ['x'.repeat(1025), 'é'.repeat(513)]) {
      assertRefused(() => supervisor.open(id, IDLE), 'id', [RangeError]);
    }
    await supervisor.open('é'.repeat(512), IDLE).started();
  });

  test('scrollback is at most 100,000 lines', async (t) => {
    const { supervisor } = await superviseAndRecord(t);
    assertRefused(() => supervisor.open('a', { screen: { scrollback: 100_001 } }), 'scrollback', [RangeError]);
    await supervisor.open('a', { ...IDLE, screen: { scrollback: 100_000 } }).started();
  });

  test('queued input is at most 64 MiB, and the room comes back with the next process', async (t) => {
    const { supervisor } = await superviseAndRecord(t);
    const session = supervisor.open('a', { ...IDLE, raw: true });
    const eighth = Buffer.alloc(8 << 20);
    assertRefused(() => session.write(Buffer.alloc((64 << 20) + 1)), '64 MiB', [RangeError]);
    for (let round = 0; round < 2; round += 1) {
      await session.restart();
      for (let count = 0; count < 8; count += 1) assert.equal(session.write(eighth), true);
      assertRefused(() => session.write(eighth), '64 MiB', [RangeError]);
    }
  });
});

test('a misspelt option is shown the public ones, and no other', async (t) => {
  const { supervisor } = await superviseAndRecord(t);
  assert.throws(() => supervisor.open('a', { comand: 'sh' }), /unknown option `comand`(?!.*nodePty).*`command`/);
});
