// Drives Node's REPL with no view: waits for its prompt, pastes, reads the answer, and carries on after a crash.

import { once } from 'node:events';

import { Supervisor } from 'ptyvisor';

const supervisor = new Supervisor();
const repl = supervisor.open('repl', {
  command: process.execPath,
  env: { NODE_REPL_HISTORY: '' },
  restart: 'on-failure',
});

async function evaluate(code) {
  await repl.waitFor(/> $/);
  // The wait begins before the paste, and ignores the answers that are on the screen already.
  const answer = repl.waitFor(/(?<=^answer: ).*(?=\n)/m, { from: 'now' });
  await repl.paste(`console.log('answer:', ${code})`, { submit: true });
  return answer;
}

console.log('6 * 7 is', await evaluate('6 * 7'));

repl.signal('SIGKILL');
const [exit] = await once(repl, 'pty-exit');
console.log(`The REPL died of ${exit.signal}`);
await repl.started();

console.log('2 ** 10 is', await evaluate('2 ** 10'));
console.log(`\nThe screen, with what came before the crash:\n${await repl.text({ scrollback: true })}`);
await supervisor.close();
