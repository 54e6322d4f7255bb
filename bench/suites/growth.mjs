// Each call at its usual size and at ten times that. The figure is the cost of one unit, which should stay level.
import { once } from 'node:events';
import { waiter } from '../support/programs.mjs';
import { timed } from '../support/timings.mjs';
import { MB, SIZE, workload } from '../support/workloads.mjs';

const SCALES = { 'at 10x': 10, 'at 1x': 1 };
const repeat = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** `work` gets a way to open shell scripts and a size, and returns the milliseconds of each thing that it timed. */
function growing({ usual, unit, labels }, work) {
  const judged = { unit: `µs a ${unit}`, better: 'lower', versus: 'at 1x', target: 0.67, charted: false };
  return {
    contenders: Object.keys(SCALES),
    rounds: 3,
    rows: Object.entries(labels).map(([figure, label]) => ({ figure, label: `${label}, 1x = ${usual}`, ...judged })),
    async measure(contender) {
      const { Supervisor } = await import('../../dist/index.js');
      const supervisor = new Supervisor();
      let opened = 0;
      const open = (script, spec) =>
        supervisor.open(`${opened++}`, { command: 'sh', args: ['-c', script], ...SIZE, ...spec });
      await work(open, usual); // warms the JIT
      const size = usual * SCALES[contender];
      const timings = await work(open, size);
      await supervisor.close();
      return Object.fromEntries(Object.entries(timings).map(([figure, ms]) => [figure, (ms * 1000) / size]));
    },
  };
}

const wallMs = async (work) => (await timed(work)).wallMs;
const forAll = (sessions, call) => wallMs(() => Promise.all(sessions.map(call)));

const sessions = growing(
  { usual: 100, unit: 'session', labels: { open: 'Open', restart: 'Restart', close: 'Close' } },
  async (open, count) => {
    let all;
    return {
      open: await wallMs(() =>
        Promise.all((all = repeat(count, () => open('', waiter))).map((each) => once(each, 'pty-data'))),
      ),
      restart: await forAll(all, (session) => session.restart()),
      close: await forAll(all, (session) => session.close()),
    };
  },
);

const scrollback = growing(
  {
    usual: 10_000,
    unit: 'line',
    labels: { fill: 'Fill the scrollback', snapshot: 'Snapshot', text: 'Text', reflow: 'Reflow', resume: 'Resume' },
  },
  async (open, lines) => {
    const script = `while cat '${workload('logs').file}'; do :; done | head -n ${lines}; echo FULL; read line`;
    const session = open(script, { screen: { scrollback: lines }, resume: { args: waiter.args } });
    const settled = (call) => wallMs(async () => [await call(), await session.text()]);
    return {
      fill: await wallMs(() => session.waitFor('FULL')),
      snapshot: await wallMs(() => session.snapshot()),
      text: await wallMs(() => session.text({ scrollback: true })),
      reflow: await settled(() => session.resize(50, 40)),
      resume: await settled(() => session.restart({ mode: 'resume' })),
    };
  },
);

const line = growing(
  {
    usual: 2000,
    unit: 'KB',
    labels: { ascii: 'One line, with a waitFor', wide: 'One line of CJK and emoji, with a waitFor' },
  },
  async (open, kilobytes) => {
    const print = (text) =>
      open(`yes '${text}' | tr -d '\\n' | head -c ${kilobytes * 1000}; echo; echo END; read line`);
    return {
      ascii: await wallMs(() => print('0123456789').waitFor(/^END$/m)),
      wide: await wallMs(() => print('端末🚀').waitFor(/^END$/m)),
    };
  },
);

const waits = growing(
  { usual: 100, unit: 'wait', labels: { waits: 'Waits at once, over 1 MB' } },
  async (open, count) => {
    const session = open(`read go; cat '${workload('logs').file}'; seq -f 'mark %g.' 0 ${count}; read line`);
    const all = repeat(count, (index) =>
      session.waitFor(index % 2 ? `mark ${index}.` : new RegExp(`mark ${index}\\.`)),
    );
    session.write('\n');
    return { waits: await wallMs(() => Promise.all(all)) };
  },
);

const resizes = growing(
  { usual: 200, unit: 'resize', labels: { storm: 'Resize storm, full scrollback' } },
  async (open, count) => {
    const session = open(`cat '${workload('logs').file}'; echo FULL; read line`);
    await session.waitFor('FULL');
    const storm = () => {
      for (let step = 0; step < count; step++) session.resize(60 + (step % 60), 40);
      return session.text();
    };
    return { storm: await wallMs(storm) };
  },
);

const input = growing(
  { usual: 5000, unit: 'KB', labels: { write: 'One write', paste: 'One paste', stream: 'A stream, both ways' } },
  async (open, kilobytes) => {
    const bytes = kilobytes * 1000;
    const swallow = (send) => {
      const session = open(`head -c ${bytes} >/dev/null`, { raw: true });
      return wallMs(() => Promise.all([send(session), session.ended()]));
    };
    const echo = async () => {
      const stream = open(`head -c ${bytes}`, { raw: true, screen: false }).stream();
      for (let sent = 0; sent < bytes; sent += MB) stream.write(Buffer.alloc(MB, 'x'));
      await once(stream.resume(), 'end');
    };
    return {
      write: await swallow((session) => session.write(Buffer.alloc(bytes, 'x'))),
      paste: await swallow((session) => session.paste('x'.repeat(bytes))),
      stream: await wallMs(echo),
    };
  },
);

export const title = 'Growth: the cost of one unit at ten times the usual size';
export const cases = { sessions, scrollback, line, waits, resizes, input };
