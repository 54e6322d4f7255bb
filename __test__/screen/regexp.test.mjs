// A RegExp in waitFor matches what JavaScript's own would, and cannot hold up a session.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { seeded, supervise, tempFile } from '../support/index.mjs';
import { Puppet } from './support/puppet.mjs';

const RANDOM_PATTERNS = Number(process.env.PTYVISOR_TEST_PATTERNS ?? 1000);

/** An ended session, on which a wait settles at once. */
async function showing(t, text, spec) {
  const session = (await supervise(t)).open('a', { command: 'cat', args: [tempFile('text', text)], ...spec });
  await session.ended();
  return session;
}

const noMatch = (error) => assert.equal(error.code, 'ERR_ENDED', error.message);

async function assertAsInJavaScript(session, text, patterns) {
  const matches = await Promise.all(patterns.map((pattern) => session.waitFor(pattern).catch(noMatch)));
  patterns.forEach((pattern, index) => assert.equal(matches[index], pattern.exec(text)?.[0], `${pattern} in ${text}`));
}

test('flags, classes, escapes, look-arounds and backreferences work as in JavaScript', async (t) => {
  const text = `Größe: 42 ٤٢ naïve\n[a-b] {1} a{,2} C:\\c x&&y~ 8 'it' "so" K\u00a0ſ\nλόγος ΛΌΓΟΣ 端末 🚀 abAB the the\nend$`;
  const sources = String.raw`
    \d+\s\d /  \w+ve /  \bve /  \Bve /  größe /i  λόγος\sλόγος /i  (λόγος)\s\1 /i  \W+k /i  [^\W\d]+: /i  \u00a0s /i
    \u00a0s /iu  [\u0080-\uffff]+\sa /  \p{L}+ /u  \p{Script=Han}+ /u  \P{Ll}{5} /u  \p{Nd}+\sn /u  \p{Emoji_Presentation} /u
    \p{L} /  \u{1F680} /u  \uD83D\uDE80 /  \u{2} /  \x47r\u00f6 /  \107r /  \8 /  e\cJ /  :\c /  [\b] /  [] /  e[^]. /
    ve.+ /s  ve.+ /  ^λ.+ /m  ^λ /  the$ /m  the$ /  d\$$ /  \[a-b] /  \{1} /  a{,2} /  [\w-.]+] /  [a\-b]{3} /  [[]a /  [&&~]+ /
    [\p{L}--[a-zG]]+ /v  [\w&&[^a-z]]{2} /v  K\sſ /  (['"]).*?\1 /  (?<q>").*\k<q> /  \b(\w+)\s\1\b /  (ab)\1 /i  \1(G) /
    (?:(x)|G)\1r /  \k /  (?<=:\s+)\d+ /  (?<!\d)\d(?!\d) /  (?<=\1\s(\w+))\n /  (?=(\w+))\1: /  (?<=^\[).*(?=\n) /m
    (?:|G)* /  (G*?)*r? /  (?:(G)|r)+\1 /  \w+?|G /  (?=G)*G /  .{2,4}? /  (?:) /g`;
  const patterns = Array.from(sources.matchAll(/(\S+) \/(\w*)/g), ([, source, flags]) => RegExp(source, flags));
  await assertAsInJavaScript(await showing(t, text), text, patterns);
});

function randomPattern({ int, pick, chance }) {
  const several = (most, make) => Array.from({ length: int(1, most) }, make);
  const quantifier = () => (chance(0.4) ? pick(['*', '+', '?', '{2}', '{0,2}', '{1,}']) + pick(['', '', '?']) : '');
  function term(depth) {
    if (chance(0.1)) return pick(['^', '$', '\\b', '\\B']);
    if (depth === 0 || chance(0.7)) {
      const atoms = String.raw`a a b b A é 端 1 - . \n \s \S \w \W \d [ab] [^a] [^\n] [a-é] \1 \2`;
      return pick(atoms.split(' ')) + quantifier();
    }
    const kind = pick(['', '', '', '?:', '?=', '?!', '?<=', '?<!']);
    return `(${kind}${choice(depth - 1)})${kind.length < 2 || kind === '?:' ? quantifier() : ''}`;
  }
  const choice = (depth) => several(chance(0.3) ? 3 : 1, () => several(3, () => term(depth)).join('')).join('|');
  return RegExp(choice(2), [...'ims'].filter(() => chance(0.3)).join(''));
}

test('random patterns match what they match in JavaScript', async (t) => {
  const random = seeded(4);
  for (let done = 0; done < RANDOM_PATTERNS; done += 200) {
    const middle = Array.from({ length: 10 }, () => random.pick([...'aaabbAéÉ端1-\n', ' a']));
    const text = `a${middle.join('')}b`;
    const patterns = Array.from({ length: 200 }, () => randomPattern(random));
    await assertAsInJavaScript(await showing(t, text), text, patterns);
  }
});

const LONG_LINE = `x> ${'a'.repeat(50_000)}!`;

test('patterns that take JavaScript exponential time just wait, time out or match', async (t) => {
  const puppet = await Puppet.open(t);
  await puppet.show(LONG_LINE);
  for (const pattern of [/(a+)+$x/, /(a|aa)*b/, /.*.*.*.*!x/, /(a*)*(?=>)/]) {
    const waiting = puppet.session.waitFor(RegExp(`a${pattern.source}`), { timeoutMs: 10 });
    await assert.rejects(waiting, { code: 'ETIMEDOUT' });
  }
  const prompt = puppet.session.waitFor(/(\w+\s?)+>$/);
  await puppet.show('\r\nmy prompt>');
  assert.equal(await prompt, 'my prompt>');
});

for (const pattern of [/(a+)+\1>/, /^x> (a+)+(?<!a)/, /.*(?=.*z)!/, /(?<!z.*)a(?<!a)/, /((?=a*)a)*(?<!a)!/]) {
  test(`${pattern} is given up on a long line, and the session and other waits go on`, async (t) => {
    const puppet = await Puppet.open(t);
    const costly = assert.rejects(puppet.session.waitFor(pattern), { code: 'ERR_PATTERN_TOO_COSTLY' });
    const other = puppet.session.waitFor(/a(?=!)/);
    await puppet.show(`${LONG_LINE}>`);
    await costly;
    assert.equal(await other, 'a');
    assert.match(await puppet.session.text(), /a!>$/);
  });
}

test('a pattern with more states than the automaton can hold still matches', async (t) => {
  const { pick } = seeded(5);
  const text = `${Array.from({ length: 60_000 }, () => pick(['a', 'b'])).join('')}a${'b'.repeat(24)}c`;
  assert.equal(await (await showing(t, text)).waitFor(/[ab]*a[ab]{24}c/), text);
});

test('look-arounds and backreferences search a full scrollback within their budget', async (t) => {
  const text = `${'some ordinary words in a line of a log\n'.repeat(50_000)}answer: is is 42\n$`;
  const session = await showing(t, text, { screen: { scrollback: 100_000 } });
  await assertAsInJavaScript(session, text, [/(?<=^answer: ).*(?=\n)/m, /.*(?= 42)/, /\b(\w+) \1\b/, /(?<![a-z])\d+/]);
});

test('a pattern beyond the limits is refused with the reason', async (t) => {
  const session = await showing(t, '');
  for (const [pattern, message] of [
    [/(a{1000}){1000}/, /pattern.*repeat counts/],
    [RegExp(`${'('.repeat(200)}${')'.repeat(200)}`), /pattern.*nested/],
    [RegExp('ab'.repeat(40_000)), /pattern.*64 KiB/],
    [RegExp('[\\q{ab}]', 'v'), /pattern.*strings/],
  ]) {
    await assert.rejects(session.waitFor(pattern), { code: 'ERR_INVALID_ARG_VALUE', message });
  }
});
