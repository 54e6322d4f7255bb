// Each output goes to a session with a view and a wait, in a host whose memory is capped, beside one that echoes.
import assert from 'node:assert/strict';
import { localTest, needs, seeded, startHost, tempFile } from '../support/index.mjs';

const MB = 2 ** 20;
const LARGEST = { cols: 2000, rows: 2000 };
const fill = (megabytes, text) => Buffer.alloc(megabytes * MB, text);
const numbered = (count, make) => Array.from({ length: count }, (_, index) => make(index)).join('');
const mark = (index) => String.fromCharCode(0x300 + (index % 100));
const longLink = (name) => `\x1b]8;;${name.repeat(16_000)}\x07`;

/** The start, a body that is printed `times` over, and the session's size. */
const OUTPUTS = {
  'an endless OSC string': () => ({ start: '\x1b]0;', body: fill(1, 'x'), times: 200 }),
  'an endless colour query': () => ({ start: '\x1b]4;', body: fill(1, '1;?;'), times: 100 }),
  'an endless DCS string': () => ({ start: '\x1bP$q', body: fill(1, 'x'), times: 100 }),
  'endless parameters': () => ({ start: '\x1b[', body: fill(1, '99:9;'), times: 20 }),
  'one endless line': () => ({ body: fill(1, 'x'), times: 50 }),
  'millions of combining marks': () => ({ start: 'e', body: fill(4, '\u0301') }),
  'ever new clusters': () => ({ body: numbered(5e5, (n) => `e${mark(n)}${mark(n / 100)}${mark(n / 1e4)}`) }),
  'ever new links': () => ({ body: numbered(3e5, (n) => `\x1b]8;;https://example.com/${n}\x07x`) }),
  'two long links that take turns': () => ({
    body: `${longLink('a')}${'x'.repeat(4e4)}\x1b[H${longLink('b')}${'y\x1b[C'.repeat(960)}`,
  }),
  'deep mode and title stacks': () => ({ body: fill(4, '\x1b[>1u\x1b[22t\x1b[?1049h\x1b7\x1b[?2026h\x1b[#{') }),
  'huge counts': () => ({ body: numbered(1e4, (n) => `${'x端'[n % 2]}\x1b[2147483647${'b@PLMSTXIZb'[n % 11]}`) }),
  'a flood of bells and titles': () => ({ body: fill(4, '\x07\x1b]2;t\x07\x1b]7;file:///d\x07') }),
  'queries whose answers are never read': () => ({ body: fill(4, 'x\x1b[6n\x1b]11;?\x07') }),
  'clears and resets of the largest screen': () => ({ ...LARGEST, body: '\x1b#8\x1b[2J\x1b[?1049h\x1bc'.repeat(2000) }),
  'column edits of the largest screen': () => ({ ...LARGEST, body: "\x1b#8\x1b[9G\x1b['}\x1b[?2J".repeat(10) }),
  'random bytes': () => ({ body: seeded(3).bytes(MB), times: 4 }),
};

async function host({ Supervisor, files, size }) {
  const supervisor = new Supervisor();
  const args = ['-c', String.raw`cat "$@"; printf '\030\033csurvived'`, 'sh', ...files];
  const quiet = supervisor.open('quiet', { command: 'cat' });
  await quiet.started();
  const before = process.resourceUsage().maxRSS;
  const session = supervisor.open('hostile', { command: 'sh', args, raw: true, ...size });
  const report = { events: 0, echoes: 0 };
  session.attach(() => report.events++);
  const survived = session.waitFor(/surviv\w+/, { timeoutMs: 600_000 });
  do {
    const echoed = quiet.waitFor(`<${++report.echoes}>`);
    quiet.write(`<${report.echoes}>\r`);
    await echoed;
    if (report.echoes % 10 === 1) await session.snapshot();
    await new Promise((resolve) => setTimeout(resolve, 10));
  } while (session.state !== 'ended');
  await survived;
  Object.assign(report, { text: await session.text(), grownKb: process.resourceUsage().maxRSS - before });
  await supervisor.close();
  return report;
}

for (const [what, make] of Object.entries(OUTPUTS)) {
  localTest(`the host and other sessions survive ${what}`, needs('prlimit'), async (t) => {
    const { start = '', body, times = 1, ...size } = make();
    const files = [tempFile('start', start), ...Array(times).fill(tempFile('body', body))];
    const report = await startHost(t, host, {
      input: { files, size },
      via: ['prlimit', `--data=${768 * MB}`],
    }).report();
    assert.equal(report.text, 'survived');
    assert.ok(report.grownKb < 160 * 1024, `the host grew by ${report.grownKb} KB`);
    assert.ok(report.events < 100_000, `the view got ${report.events} events`);
  });
}
