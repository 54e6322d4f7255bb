// Runs start and exit cycles, then many sessions at once, and fails unless what the host holds stays flat.
// Usage: node scripts/soak.mjs [--cycles 100000] [--sessions 1000]    (Linux; after `npm run build`)
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Supervisor } from 'ptyvisor';
import { descendantsOf, footprint } from '../__test__/support/processes.mjs';

const options = { cycles: { type: 'string', default: '100000' }, sessions: { type: 'string', default: '1000' } };
const { cycles, sessions } = Object.fromEntries(
  Object.entries(parseArgs({ options }).values).map(([name, text]) => {
    if (!/^[1-9]\d*0$/.test(text)) throw new RangeError(`--${name} must be a positive multiple of 10, not ${text}`);
    return [name, Number(text)];
  }),
);

const LANES = 4;
const supervisor = new Supervisor();

function expect(holds, what) {
  console.log(`${holds ? 'ok    ' : 'FAILED'} ${what}`);
  if (!holds) process.exitCode = 1;
}

async function holdings() {
  await sleep(200); // The last keepers are reaped just after their sessions have closed.
  const { descriptors, threads, privateKb } = footprint();
  return { descriptors, threads, children: descendantsOf(process.pid).length, privateKb };
}

let cycled = 0;
let wrong = 0;

/** Every cycle has an id of its own, so that anything remembered by id shows as growth. */
async function cycleUpTo(count) {
  while (cycled < count) {
    const word = `cycle-${(cycled += 1)}`;
    let text = '';
    const session = supervisor.open(word, { command: 'echo', args: [word] });
    session.on('pty-data', ({ data }) => (text += data));
    const { exitCode } = await session.ended();
    await session.close();
    if (exitCode !== 0 || text !== `${word}\r\n`) wrong += 1;
  }
}

async function soakCycles() {
  const rows = [];
  for (let tenth = 1; tenth <= 10; tenth += 1) {
    await Promise.all(Array.from({ length: LANES }, () => cycleUpTo((cycles * tenth) / 10)));
    rows.push({ cycles: cycled, ...(await holdings()) });
  }
  console.table(rows);
  // V8's heap takes the first few tenths to reach its working size.
  const [middle, last] = [rows[4], rows[9]];
  expect(wrong === 0, `${cycled - wrong} of ${cycled} cycles gave their whole output and exit code 0`);
  expect(last.descriptors <= rows[0].descriptors && last.threads <= middle.threads, 'descriptors and threads are flat');
  expect(
    rows.every(({ children }) => children === 0),
    'no child or zombie is left',
  );
  expect(last.privateKb - middle.privateKb < 16_000, 'memory is flat');
  return last;
}

/** The median time of `operation` on a sample of the open sessions, in ms. */
async function medianMs(operation) {
  const all = supervisor.list();
  const times = [];
  for (let sample = 0; sample < 200; sample += 1) {
    const began = performance.now();
    await operation(all[(sample * 7) % all.length]);
    times.push(performance.now() - began);
  }
  return Number(times.sort((a, b) => a - b)[times.length / 2].toFixed(3));
}

function echo(session) {
  const echoed = once(session, 'pty-data');
  session.write('x');
  return echoed;
}

async function measureAt(count) {
  const all = Array.from({ length: count }, (_, index) => supervisor.open(`${index}`, { command: 'cat', raw: true }));
  await Promise.all(all.map(echo));
  const times = { echoMs: await medianMs(echo), restartMs: await medianMs((session) => session.restart()) };
  return { sessions: count, ...times, ...(await holdings()) };
}

async function soakSessions(before) {
  const [few, many] = [await measureAt(sessions / 10), await measureAt(sessions)];
  await supervisor.close();
  const after = await holdings();
  console.table([few, many, { sessions: 0, ...after }]);
  expect(many.threads <= few.threads, 'threads do not grow with sessions');
  expect(many.echoMs < 2 * few.echoMs && many.restartMs < 2 * few.restartMs, 'time per operation does not grow');
  expect(after.descriptors <= before.descriptors && after.children === 0, 'closing leaves nothing behind');
}

// Node opens a descriptor with its first output, and the parsers start with the first flood. Neither is growth.
console.log(`${cycles} cycles, then ${sessions} sessions`);
await supervisor.open('flood', { command: 'seq', args: ['1000000'] }).ended();
await supervisor.get('flood').close();
await soakSessions(await soakCycles());
