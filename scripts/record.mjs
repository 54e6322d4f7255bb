// Records real programs for the screen's tests: `node scripts/record.mjs [name...]`, on Linux.
// Each runs in namespaces of its own, so that nothing of the recording machine shows.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Supervisor } from 'ptyvisor';
import { saveRecording } from '../__test__/screen/support/recordings.mjs';

const WORDS = 'fn let return "text" 42 // größe 端末 処理 🚀 cafe\u0301 ❤\ufe0f λόγος — → {} \t'.split(' ');
const line = (_, n) => Array.from({ length: (n * 7) % 31 }, (_, k) => WORDS[(n * 3 + k * k) % WORDS.length]).join(' ');
const SAMPLE = Array.from({ length: 300 }, line).join('\n');
const HTOP_METERS = ['left_meters=CPU CPU', 'left_meter_modes=1 3', 'right_meters=Tasks', 'right_meter_modes=4', ''];

/** An agent's interface: finished messages scroll away, and a live area below them is erased and drawn again. */
async function chat(words) {
  const paint = (n, text) => `\x1b[38;2;${(n * 37) % 256};${(n * 91) % 256};200m${text}\x1b[39m`;
  const link = (n) => `\x1b]8;id=${n};https://example.com/${n}\x1b\\\x1b[4:3;58;5;${n}m#${n}\x1b[24;59m\x1b]8;;\x1b\\`;
  process.stdout.write('\x1b]0;chat ✳\x07\x1b[?25l\x1b[?2004h\x1b[?1004h\n\n\n');
  for (let n = 0; n < 120; n++) {
    const message = Array.from({ length: (n * 5) % 37 }, (_, k) => paint(n + k, words[(n + k * k) % words.length]));
    const done = n % 3 === 0 ? `\x1b[48;2;40;40;60m● ${message.join(' ')} ${link(n)} 👩‍💻\x1b[K\x1b[49m\n` : '';
    const rule = '─'.repeat(process.stdout.columns - 2);
    const box = `\x1b[2m╭${rule}╮\x1b[22m\n│ ${paint(n, '⠋⠙⠹⠸'[n % 4])} \x1b[3m考え中\x1b[23m\n\x1b[2m╰${rule}╯\x1b[22m\n`;
    process.stdout.write(`\x1b[?2026h${'\x1b[2K\x1b[1A'.repeat(3)}\x1b[2K\x1b[G${done}${box}\x1b[?2026l`);
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
}

const times = (count, keys) => Array(count).fill(keys);
const size = (cols, rows) => ({ cols, rows });
const vttest = (menu, screens) => ({ run: 'vttest', ...size(80, 24), keys: [`${menu}\r`, ...times(screens, '\r')] });

/** `keys` are typed one by one, each when the output has gone quiet. A size among them resizes the terminal. */
const SCENARIOS = {
  vim: {
    run: `vim -n -u DEFAULTS -i NONE -c 'set number cursorline spell termguicolors mouse=a' sample.rs`,
    keys: [
      '\x06',
      ...times(5, '\x05'),
      ':vsplit\r',
      '/端\r',
      'ciw処理中\x1b',
      size(70, 20),
      '5dd',
      'u',
      '\x19',
      'G',
      size(110, 34),
      ':!ls\r',
      '\r',
      ':colorscheme blue\r',
      'ggVjjj',
      '\x1b',
      ':qa!\r',
    ],
  },
  less: {
    run: 'less -N sample.rs',
    keys: [' ', ...times(4, 'j'), ...times(4, 'k'), '/🚀\r', 'n', size(61, 22), 'G', 'b', '-S\r', '\x1bOC', 'q'],
  },
  htop: {
    run: 'sleep 60 & HTOPRC=htoprc htop -d 3',
    keys: ['t', '\x1bOB', 'h', ' ', '\x1bOQ', '\x1bOB', '\x1b[21~', size(80, 24), 'q'],
  },
  tmux: {
    run: `tmux -u -f /dev/null -S socket new-session sh ';' set default-command sh`,
    keys: [
      'head -60 sample.rs\r',
      '\x02%',
      'less sample.rs\r',
      ' ',
      '\x02"',
      'seq 200\r',
      '\x02[',
      '\x1b[5~',
      'q',
      size(84, 26),
      '\x02t',
      'q',
      '\x02z',
      '\x02z',
      '\x02c',
      'tail -40 sample.rs\r',
      '\x02:kill-server\r',
    ],
  },
  fish: {
    run: 'fish',
    keys: [
      'ec',
      'ho "端末 🚀" (seq 40)',
      '\r',
      'set_color -',
      '\t',
      '\t',
      '\x03',
      'head -70 sample.rs\r',
      size(64, 20),
      'for n in 1 2\r',
      'echo $n\r',
      'end\r',
      '\x1b[A',
      '\x03',
      size(120, 36),
      '\x0c',
      'nonesuch\r',
      'exit\r',
    ],
  },
  chat: { run: 'node chat.mjs', keys: [size(72, 24), size(110, 32), ''] },
  'vttest-cursor': vttest(1, 6),
  'vttest-screen': vttest(2, 15),
  'vttest-charsets': { ...vttest(3, 0), keys: ['3\r', '8\r', '\r', '9\r', '\r', '10\r', '\r', '11\r', '\r'] },
  'vttest-editing': vttest(8, 14),
  'vttest-colors': {
    ...vttest(11, 0),
    keys: ['11\r', '6\r', ...[2, 3, 4, 5, 6, 9].flatMap((n) => [`${n}\r`, '\r', '\r'])],
  },
};

async function record(supervisor, name, { run, keys, cols = 100, rows = 30 }) {
  const folder = mkdtempSync(join(tmpdir(), 'record-'));
  writeFileSync(join(folder, 'sample.rs'), SAMPLE);
  writeFileSync(join(folder, 'chat.mjs'), `await (${chat})(${JSON.stringify(WORDS)});`);
  writeFileSync(join(folder, 'htoprc'), HTOP_METERS.join('\n'));
  const isolate = ['--map-root-user', '--pid', '--uts', '--fork', '--kill-child', '--mount-proc'];
  const session = supervisor.open(name, {
    command: 'unshare',
    args: [...isolate, 'sh', '-c', `hostname example; mount --bind . /mnt; cd /mnt; ${run}`],
    cwd: folder,
    baseEnv: ['PATH'],
    env: { HOME: '/mnt', LANG: 'C.UTF-8' },
    screen: { answerQueries: true },
    cols,
    rows,
  });
  const steps = [];
  session.on('pty-data', ({ data }) => steps.push(data));
  session.on('pty-resize', (event) => steps.push(size(event.cols, event.rows)));
  async function quiet() {
    for (let count = -1, waits = 0; count < steps.length && waits < 3; waits++) {
      count = steps.length;
      await sleep(400);
    }
  }
  await session.waitFor(/\S/);
  for (const key of keys) {
    await quiet();
    if (typeof key === 'string') session.write(key);
    else session.resize(key.cols, key.rows);
  }
  await quiet();
  saveRecording(name, { cols, rows, steps });
  await session.close();
  rmSync(folder, { recursive: true, force: true });
}

const supervisor = new Supervisor();
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SCENARIOS);
await Promise.all(names.map((name) => record(supervisor, name, SCENARIOS[name])));
