import assert from 'node:assert/strict';
import { once } from 'node:events';
import {
  chmodSync,
  chownSync,
  lchownSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { createConnection, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { describe, test } from 'node:test';
import { Supervisor } from 'ptyvisor';
import { inTime, needs, startProgram, tempDir } from '../support/index.mjs';
import { answers, ECHO, frame, greeting, place, VERSION } from './support.mjs';

const NOBODY = 65534;
const asRoot = process.getuid() === 0 ? {} : { skip: 'needs root, to act as a second user' };
const twoUsers = { ...asRoot, ...needs('python3') };

/** Something else that listens where a daemon should. */
async function impostor(t, attend) {
  const socket = join(tempDir(), 'daemon.sock');
  const server = createServer((connection) => attend(connection.on('error', () => {}))).listen(socket);
  t.after(() => server.close());
  await once(server, 'listening');
  return socket;
}

/** All that the daemon says before it hangs up on a client that has sent these bytes. */
async function reaction(socket, bytes) {
  const connection = createConnection(socket).on('error', () => {});
  let said = '';
  connection.setEncoding('latin1').on('data', (text) => (said += text));
  connection.write(bytes);
  await inTime(new Promise((resolve) => connection.on('close', resolve)), 'the daemon to hang up');
  return said;
}

describe('who gets in', { concurrency: 4 }, () => {
  test('the socket has mode 600, in a folder that is made with mode 700', async (t) => {
    const { socket, connect } = place(t, join(tempDir(), 'two', 'deep', 'daemon.sock'));
    await connect();
    assert.deepEqual(
      [socket, dirname(socket)].map((path) => statSync(path).mode & 0o777),
      [0o600, 0o700],
    );
  });

  const spoilers = {
    'others may write to': [{}, (folder) => (chmodSync(folder, 0o1777), folder), /others may write/],
    'belongs to someone else': [asRoot, (folder) => (chownSync(folder, NOBODY, NOBODY), folder), /another user/],
    "is reached by someone else's link": [
      asRoot,
      (folder) => {
        const link = join(tempDir(), 'link');
        symlinkSync(folder, link);
        lchownSync(link, NOBODY, NOBODY);
        return link;
      },
      /another user/,
    ],
  };
  for (const [flaw, [options, spoil, message]] of Object.entries(spoilers)) {
    test(`a folder that ${flaw} is refused, and left as it is`, options, async (t) => {
      const folder = spoil(tempDir());
      const { connect, command } = place(t, join(folder, 'daemon.sock'));
      await assert.rejects(connect(), { code: 'EACCES', path: folder, message });
      assert.match((await command(['daemon'])).stderr, message);
      assert.equal((await command(['ls'])).code, 4);
      assert.deepEqual(readdirSync(folder), []);
    });
  }

  /** A folder that another user can reach. */
  function sharedGround(t) {
    const folder = mkdtempSync(join(tmpdir(), 'ptyvisor-test-'));
    chmodSync(folder, 0o755);
    const ground = place(t, join(folder, 'daemon.sock'));
    t.after(() => rmSync(folder, { recursive: true }));
    // Only once loaded, since its files may be out of that user's reach. Some builds of Node refuse to change users.
    const prelude = `import os, socket, sys; os.setgid(${NOBODY}); os.setuid(${NOBODY}); s = socket.socket(socket.AF_UNIX)`;
    const asNobody = (code) => startProgram(t, 'python3', ['-uc', `${prelude}; ${code}`, ground.socket]);
    return { ...ground, folder, asNobody };
  }

  test('another user gets not a byte, even through a socket whose mode was opened up', twoUsers, async (t) => {
    const { socket, connect, asNobody } = sharedGround(t);
    const session = (await connect()).open('a', ECHO);
    chmodSync(socket, 0o666);
    const visitor = asNobody('s.connect(sys.argv[1]); print(len(s.recv(1)))');
    assert.equal(await visitor.report(), 0);
    await answers(session);
  });

  test("a client says nothing to another user's listener", twoUsers, async (t) => {
    const { folder, connect, asNobody } = sharedGround(t);
    chmodSync(folder, 0o777);
    const listener = asNobody("s.bind(sys.argv[1]); s.listen(); print('listening'); print(len(s.accept()[0].recv(1)))");
    await listener.output(/listening/);
    chmodSync(folder, 0o755);
    await assert.rejects(connect(), { code: 'EACCES', message: /another user \(uid 65534\)/ });
    assert.equal(await listener.report(), 0);
  });

  test('a file in the place of the socket is never taken for a stale one', async (t) => {
    const { socket, connect, command } = place(t);
    writeFileSync(socket, 'precious');
    await assert.rejects(connect(), { code: 'ENOTSOCK', path: socket });
    assert.equal((await command(['daemon'])).code, 1);
    assert.equal(readFileSync(socket, 'utf8'), 'precious');
  });

  test('a wrong argument rejects, and names the field', async () => {
    const socket = join(tempDir(), 'daemon.sock');
    const wrong = [
      [undefined, 'ERR_INVALID_ARG_TYPE', /"daemon"/],
      ['name', 'ERR_INVALID_ARG_TYPE', /"daemon"/],
      [{}, 'ERR_INVALID_ARG_VALUE', /either a name or a socket/],
      [{ name: 'a', socket }, 'ERR_INVALID_ARG_VALUE', /either a name or a socket/],
      [{ name: '' }, 'ERR_INVALID_ARG_VALUE', /daemon\.name/],
      [{ name: 7 }, 'ERR_INVALID_ARG_TYPE', /daemon\.name/],
      [{ socket: `${socket}\0` }, 'ERR_INVALID_ARG_VALUE', /daemon\.socket/],
      [{ socket, port: 1 }, 'ERR_INVALID_ARG_VALUE', /port/],
      [{ socket: socket + 'x'.repeat(100) }, 'ENAMETOOLONG', /too long/],
    ];
    for (const [daemon, code, message] of wrong) await assert.rejects(Supervisor.connect(daemon), { code, message });
    assert.deepEqual(readdirSync(dirname(socket)), []);
  });
});

describe('the protocol', { concurrency: 4 }, () => {
  test('a client that meets a daemon of another version says so, and sends only its greeting', async (t) => {
    let heard;
    const socket = await impostor(t, (connection) => {
      connection.write(greeting(VERSION + 1));
      heard = connection.toArray();
    });
    const { ino } = statSync(socket);
    const message = new RegExp(`speaks protocol ${VERSION + 1}.*speaks ${VERSION}.*pid ${process.pid}`);
    await assert.rejects(Supervisor.connect({ socket }), { code: 'ERR_DAEMON_VERSION', message });
    assert.deepEqual(Buffer.concat(await heard), greeting());
    const { code, stderr } = await place(t, socket).command(['shutdown']);
    assert.deepEqual([code, message.test(stderr), statSync(socket).ino], [4, true, ino]);
  });

  const strangers = {
    'speaks another language': (connection) => connection.end('220 hello\r\n'),
    'hangs up': (connection) => connection.destroy(),
    'greets and then sends nonsense': (connection) => connection.end(Buffer.concat([greeting(), frame('{]')])),
    'announces 4 GB': (connection) => connection.write(Buffer.concat([greeting(), frame('', [2 ** 32 - 1, 0])])),
  };
  for (const [habit, attend] of Object.entries(strangers)) {
    test(`a listener that ${habit} is refused`, async (t) => {
      const socket = await impostor(t, (connection) => attend(connection.resume()));
      await assert.rejects(Supervisor.connect({ socket }), { code: 'EPROTO', path: socket });
    });
  }

  test('a client of another version, or a malformed or oversized message, ends that connection alone', async (t) => {
    const { socket, connect } = place(t);
    const session = (await connect()).open('a', ECHO);
    const { pid } = await session.started();
    const close = frame('{"request":{"id":"a","call":1,"command":"close"}}');
    for (const first of [greeting(VERSION + 1), Buffer.from('GET / HTTP/1.1\r\n')]) {
      assert.equal(await reaction(socket, Buffer.concat([first, close])), greeting().toString('latin1'));
    }
    const malformed = [
      [frame('{"request":"a secret"}'), /JSON is wrong/],
      [frame('{"request":{"id":"a","call":1,"command":{"resize":{"cols":0,"rows":1}}}}'), /JSON is wrong/],
      [frame('['.repeat(100_000)), /JSON is wrong/],
      [frame('', [10, 66 << 20]), /over the limit/],
    ];
    for (const [bytes, reason] of malformed) {
      const said = await reaction(socket, Buffer.concat([greeting(), bytes, close]));
      assert.match(said, reason);
      assert.doesNotMatch(said, /secret/);
    }
    await answers(session);
    assert.equal(session.pid, pid);
  });

  test('a request over the limit throws at the call, and the largest paste still fits', async (t) => {
    const supervisor = await place(t).connect();
    const metadata = 'x'.repeat(66 << 20);
    assert.throws(() => supervisor.open('a', { ...ECHO, metadata }), { name: 'RangeError', message: /65 MiB/ });
    assert.deepEqual(supervisor.list(), []);
    const session = supervisor.open('a', { command: 'sleep', args: ['60'], raw: true });
    const pasted = assert.rejects(session.paste('\x01'.repeat(64 << 20)), { code: 'ERR_NOT_RUNNING' });
    await session.stop();
    await pasted;
    await answers(supervisor.open('a', ECHO));
  });
});
