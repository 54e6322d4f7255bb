import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { promisify } from 'node:util';
import { ssh2Backend } from '../../examples/ssh2.mjs';
import { block, root, sh, startProgram } from '../support/index.mjs';
import { arrival, awkwardLaunch } from './support/launches.mjs';
import { answers, outcome, PARROT, remoteSuite, setUp, shownProcess } from './support/places.mjs';

describe('the examples', remoteSuite(), () => {
  test('in docs/remote.md print what they say', async (t) => {
    const { sshd } = await setUp(t, 'ssh');
    const options = { cwd: root, env: { ...process.env, SSH_CONFIG: sshd.ssh.configFile } };
    const examples = [...readFileSync(join(root, 'docs/remote.md'), 'utf8').matchAll(/^```js\n(.*?)^```/gms)];
    assert.equal(examples.length, 3);
    for (const [, code] of examples) {
      const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', code], options);
      assert.equal(`// ${stdout}`, /[^\n]*\n$/.exec(code)[0]);
    }
  });

  test('ssh2.mjs runs a command, and only on the host that has the key', async (t) => {
    const { sshd } = await setUp(t, 'ssh');
    const destination = `${sshd.ssh2.username}@${sshd.address}:${sshd.port}`;
    const run = (hostKey) => {
      const args = [destination, sshd.file('key'), sshd.file(hostKey), 'sh', '-c', 'echo hello; exit 3'];
      return startProgram(t, process.execPath, ['examples/ssh2.mjs', ...args], { cwd: root });
    };
    const [right, wrong] = ['host_key.pub', 'key.pub'].map(run);
    assert.deepEqual([(await right.exit()).code, right.stdout], [3, 'hello\r\n']);
    assert.deepEqual([(await wrong.exit()).code, wrong.stdout], [1, '']);
    assert.match(wrong.stderr, /verification failed/);
  });

  test('the ssh2 backend passes awkward text exactly', async (t) => {
    const { supervisor, sshd } = await setUp(t, 'ssh');
    const launch = awkwardLaunch();
    launch.args.pop();
    const backend = ssh2Backend(sshd.ssh2);
    const { args, cwd, env } = await arrival((spec) => supervisor.open('a', { ...spec, backend }), launch);
    assert.deepEqual([args, cwd, { ...env, ...launch.env }], [launch.args, launch.cwd, env]);
  });

  test('the ssh2 backend hears of an exit that comes in one read with the start', async (t) => {
    const { supervisor, sshd } = await setUp(t, 'ssh');
    const backend = (start) => {
      // A busy host, in which the server's answers pile up.
      const sock = connect(sshd.port, sshd.address).on('data', () => setImmediate(block, 200));
      return ssh2Backend({ ...sshd.ssh2, sock })(start);
    };
    const exit = await supervisor.open('a', sh('exit 3', { backend })).ended();
    assert.deepEqual(outcome(exit), [3, 'exited', 'none']);
  });

  test('the ssh2 backend is replaced after a lost link', async (t) => {
    const { supervisor, sshd, log } = await setUp(t, 'ssh');
    const spec = { ...PARROT, resume: sh(PARROT.args[1].replace('pid', 'again')), backend: ssh2Backend(sshd.ssh2) };
    const session = supervisor.open('a', { ...spec, restart: { when: 'on-failure', delayMs: 1 } });
    await shownProcess(session);
    sshd.cut();
    await answers(session, await shownProcess(session, 'again'));
    assert.deepEqual(log.all('pty-exit').map(outcome), [[null, 'disconnected', 'start']]);
  });
});
