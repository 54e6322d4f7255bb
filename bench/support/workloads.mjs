// What the terminals print: generated from a fixed seed, so every run and every contender gets the same bytes.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

export const MB = 1e6;
export const SIZE = { cols: 120, rows: 40 };

const CACHE = new URL('../.cache/', import.meta.url);
const WORDS = 'request worker cache compile module resolved session token retry upstream index build test'.split(' ');
const FOREIGN_WORDS = 'naïve größe déjà сборка ошибка 端末 処理中 完了 테스트 λόγος ✓ ✗ → … 🚀 📦'.split(' ');

function seededDice() {
  let state = 1;
  const below = (limit) => (state = (state * 48271) % 0x7fffffff) % limit;
  return { below, pick: (choices) => choices[below(choices.length)] };
}

const repeat = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** One line of a server's or a build's log. */
function logLine({ below, pick }, number) {
  const time = new Date(1.7e12 + number * 37).toISOString();
  const message = repeat(2 + below(6), () => pick(WORDS)).join(' ');
  return `${time} ${pick(['INFO ', 'INFO ', 'DEBUG', 'WARN '])} [${pick(WORDS)}] ${message} in ${below(900)} ms\n`;
}

/** One frame of a full-screen program: every row addressed, erased and written again in short coloured runs. */
function redrawFrame({ below, pick }, number) {
  const color = () => pick([`3${below(8)}`, `38;5;${below(256)}`, `38;2;${repeat(3, () => below(256)).join(';')}`]);
  const run = () => `\x1b[${pick(['', '', '1;', '2;', '4;'])}${color()}m${pick(pick([WORDS, FOREIGN_WORDS]))}\x1b[0m`;
  const row = (index) => `\x1b[${index + 2};1H\x1b[2K│ ${repeat(3 + below(8), run).join(' ')}\x1b[${SIZE.cols}G│`;
  const rule = '─'.repeat(SIZE.cols - 2);
  const status = `\x1b[${SIZE.rows};1H\x1b[2K\x1b[7m ${'⠋⠙⠹⠸⠼⠴⠦⠧'[number % 8]} frame ${number} \x1b[0m`;
  const box = `\x1b[H╭${rule}╮${repeat(SIZE.rows - 3, row).join('')}\x1b[${SIZE.rows - 1};1H╰${rule}╯`;
  return `\x1b[?25l${box}${status}\x1b[?25h`;
}

const PIECES = { logs: logLine, redraws: redrawFrame };

function generate(kind) {
  const dice = seededDice();
  const pieces = [];
  for (let size = 0; size < MB; size += pieces.at(-1).length) {
    pieces.push(Buffer.from(PIECES[kind](dice, pieces.length)));
  }
  return Buffer.concat(pieces);
}

/** A file of about 1 MB of `logs` or `redraws`, and its size after a terminal has turned each LF into CR LF. */
export function workload(kind) {
  const version = createHash('sha256')
    .update(readFileSync(new URL(import.meta.url)))
    .digest('hex')
    .slice(0, 8);
  const file = fileURLToPath(new URL(`${kind}-${version}`, CACHE));
  if (!existsSync(file)) {
    mkdirSync(CACHE, { recursive: true });
    writeFileSync(`${file}.${process.pid}`, generate(kind));
    renameSync(`${file}.${process.pid}`, file);
  }
  const content = readFileSync(file, 'latin1');
  return { file, bytes: content.length + content.split('\n').length - 1 };
}
