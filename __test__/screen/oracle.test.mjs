// In xterm.js, a snapshot and the rest of the output must give what the whole output gives.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { seeded } from '../support/index.mjs';
import { generate } from './support/generator.mjs';
import { Puppet } from './support/puppet.mjs';
import { between, lengthOf, loadRecording, recordingNames } from './support/recordings.mjs';
import { difference, Xterm } from './support/xterm.mjs';

const CUTS = Number(process.env.PTYVISOR_TEST_CUTS ?? 20);
/** How many bytes after a cut the two are compared again, before a redraw can hide a difference. */
const SOON = 100;

/** Shrinking can leave half of a wide character in the last column. No output draws that, so a snapshot cannot. */
const HALVED_CHARACTER = /expected .*²\n but got .*∅$/;

const randomCuts = (random, steps, count) =>
  Array.from({ length: count }, () => random.int(1, lengthOf(steps))).sort((a, b) => a - b);

/** Resolves with the differences, one for each cut that has any. */
async function cutAndCompare(puppet, { steps, ...options }, cuts) {
  const expected = new Map();
  const whole = new Xterm(options);
  let played = 0;
  for (const stop of [...cuts, ...cuts.map((cut) => cut + SOON), Infinity].sort((a, b) => a - b)) {
    expected.set(stop, whole.play(...between(steps, played, stop)).describe());
    played = stop;
  }

  const differences = [];
  for (const [index, cut] of cuts.entries()) {
    const snapshot = await puppet.show(...between(steps, cuts[index - 1] ?? 0, cut));
    const late = new Xterm({ ...options, ...snapshot }).play(snapshot.data);
    assert.deepEqual([late.answers, late.bells], ['', 0], 'a snapshot holds no query and no bell');
    const compare = (start, stop) =>
      difference(late.play(...between(steps, start, stop)).describe(), expected.get(stop));
    const found = compare(cut, cut) ?? compare(cut, cut + SOON) ?? compare(cut + SOON, Infinity);
    if (found) differences.push(`cut at ${cut}: ${found}`);
  }
  return differences;
}

describe('a snapshot of a real program, and the rest, equal the whole', { concurrency: true }, () => {
  for (const name of recordingNames()) {
    test(name, async (t) => {
      const recording = loadRecording(name);
      const puppet = await Puppet.open(t, { cols: recording.cols, rows: recording.rows });
      const differences = await cutAndCompare(puppet, recording, randomCuts(seeded(1), recording.steps, CUTS));
      t.diagnostic(`${CUTS - differences.length} of ${CUTS} cuts are equal`);
      assert.deepEqual(
        differences.filter((found) => !HALVED_CHARACTER.test(found)),
        [],
      );
    });
  }
});

// These reach states that no snapshot can rebuild: docs/screen.md lists them.
for (const [what, resizes, share] of [
  ['sequences', false, 0.98],
  ['sequences and resizes', true, 0.95],
]) {
  test(`a snapshot of random ${what}, and the rest, equal the whole`, async (t) => {
    const random = seeded(2);
    const streams = Array.from({ length: CUTS * 3 }, () => generate(random, { length: 120, resizes }));
    const check = async ({ cuts, ...stream }) => {
      const { cols, rows, scrollback } = stream;
      return cutAndCompare(await Puppet.open(t, { cols, rows, screen: { scrollback } }), stream, cuts);
    };
    const jobs = streams.map((stream) => ({ ...stream, cuts: randomCuts(random, stream.steps, 4) }));
    const differences = [];
    while (jobs.length > 0) differences.push(...(await Promise.all(jobs.splice(0, 20).map(check))).flat());
    const cuts = streams.length * 4;
    t.diagnostic(`${cuts - differences.length} of ${cuts} cuts are equal`);
    assert.ok(differences.length <= cuts * (1 - share), differences.slice(0, 5).join('\n'));
  });
}

describe('a snapshot at every byte', { concurrency: true }, () => {
  const CASES = {
    'of a colour, a title and a link':
      '\x1b[1;38:2::1:2:3mA\x1b]2;títle\x07\x1b]8;;https://example.com\x1b\\B\x1b]8;;\x07C',
    'of a wrap, a mark and a repeat': '123456789e\u0301\x1b[3b\r\n123456789端\x1b[2b',
    'of an erased row with a wrap pending': '1234567890\x1b[5D\x1b[K\x1b[10GX\x1b[2Ka\x1b[?1049h\x1b[10GY\x1b[2Kb',
    'of a saved cursor': '\x1b[2;3H\x1b[4;31m\x1b(0\x1b7\x1b[m\x1b(B\x1b[?1047hq\x1b[?1047l\x1b8q\x1b(Bq',
    'of a region, origin and insert mode': 'abc\x1b[2;3r\x1b[?6h\x1b[4hxyz\rk\n\n\nl\x1b[3g\x1b[5G\x1bH\r\tm',
    'of an overwritten wide character': '\x1b[1;32m端末処理中\x1b[2GA\x1b[9GB\x1b[?7l\x1b[2;9H端C',
    'of strings that draw nothing': 'a\x1b]52;c;aGk=\x07b\x1bP0q#1~\x1b\\c\x1b_Gx\x1b\\d\x1b[1\n;2?He',
  };
  for (const [what, text] of Object.entries(CASES)) {
    test(what, async (t) => {
      const [size, output] = [{ cols: 10, rows: 4 }, Buffer.from(text)];
      const cuts = Array.from(output, (_, index) => index + 1);
      assert.deepEqual(await cutAndCompare(await Puppet.open(t, size), { ...size, steps: [output] }, cuts), []);
    });
  }
});

test('every character is as wide as in xterm.js', async (t) => {
  const size = { cols: 10, rows: 2 };
  const { unicodeService } = new Xterm(size).terminal._core;
  const width = (code) => unicodeService.wcwidth(code);
  const codes = [];
  for (let code = 0xa0; code < 0x110000; code++) {
    const isAtEdge = width(code) !== width(code - 1) || width(code) !== width(code + 1);
    if (isAtEdge && code !== 0xfeff) codes.push(code);
  }
  const puppet = await Puppet.open(t, size);
  await puppet.show(codes.map((code) => `\r.${String.fromCodePoint(code)}\x1b[6n`).join(''));
  assert.equal(await puppet.typed(), codes.map((code) => `\x1b[1;${2 + width(code)}R`).join(''));
});
