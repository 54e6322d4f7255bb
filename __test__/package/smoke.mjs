// The main job in one file, for any system and runtime that has the package installed. It prints "ok" or fails.
import assert from 'node:assert/strict';
import process from 'node:process';
import { Supervisor } from 'ptyvisor';
import { spawn } from 'ptyvisor/node-pty';

const sumIs = /42000/;
const [command, sum] = process.platform === 'win32' ? ['cmd.exe', 'set /a 6*7000'] : ['sh', 'echo $((6*7000))'];

async function replacesACrashedShell() {
  const supervisor = new Supervisor();
  const events = [];
  for (const type of ['pty-started', 'pty-exit', 'session-closed']) supervisor.on(type, (event) => events.push(event));

  const session = supervisor.open('smoke', { command, restart: { when: 'on-failure', delayMs: 0 } });
  let output = '';
  session.on('pty-data', ({ data }) => (output += data));
  const first = await session.started();
  const replaced = new Promise((resolve) => session.once('pty-started', resolve));
  session.write('exit 3\r');
  const second = await replaced;
  assert.deepEqual([second.epoch > first.epoch, second.mode], [true, 'resume']);

  session.write(`${sum}\r`);
  await session.waitFor(sumIs);
  await supervisor.close();
  assert.match(output, sumIs);
  assert.deepEqual(
    events.map((event) => event.cause ?? event.type),
    ['open', 'exited', 'replace', 'stopped', 'session-closed'],
  );
  assert.equal(events[1].exitCode, 3);
  assert.throws(() => process.kill(second.pid, 0), { code: 'ESRCH' });
}

async function standsInForNodePty() {
  const pty = spawn(command, [], {});
  let output = '';
  pty.onData((text) => (output += text));
  pty.write(`${sum}\rexit 3\r`);
  const { exitCode } = await new Promise((resolve) => pty.onExit(resolve));
  assert.deepEqual([exitCode, pty.pid > 1], [3, true]);
  assert.match(output, sumIs);
}

export const finished = replacesACrashedShell()
  .then(standsInForNodePty)
  .then(() => console.log('"ok"'));
