import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { block, needs, PATIENCE_MS, record, Recorder, sh, supervise, tempDir, tempFile } from '../support/index.mjs';
import { Puppet, View } from './support/puppet.mjs';
import { difference, Xterm } from './support/xterm.mjs';

const SIZE = { cols: 80, rows: 24 };

test('a view gets a snapshot, then every byte from its offset', async (t) => {
  const session = (await supervise(t)).open('a', sh('i=0; while [ $i -lt 4000 ]; do echo $((i += 1)); done'));
  const raw = record(session);
  const logs = [];
  session.on('pty-data', () => logs.length < 20 && session.attach(logs[logs.push(new Recorder()) - 1].add));
  await session.ended();
  for (const log of logs) {
    const snapshot = await log.event('pty-snapshot');
    if (!snapshot.ending) await log.event('pty-exit');
    assert.equal(log.events[0], snapshot);
    assert.deepEqual(log.bytes(), raw.bytes().subarray(snapshot.offset));
    assert.equal(new Xterm(SIZE).play(snapshot.data, log.bytes()).text(), await session.text());
  }
});

test('a view that attaches inside a sequence or a character draws it whole', async (t) => {
  const output = Buffer.from('\x1b[31mred\x1b]2;a—b\x07—\x1b[6n\x1b[4\nCend');
  const puppet = await Puppet.open(t);
  const views = [];
  for (const byte of output) {
    await puppet.show(Buffer.of(byte));
    views.push(await View.attach(puppet.session));
  }
  for (const view of views) {
    await view.shows('end');
    assert.equal(difference(view.xterm.describe(), new Xterm(SIZE).play(output).describe()), undefined);
  }
});

test('a detached view gets nothing more', async (t) => {
  const puppet = await Puppet.open(t);
  const [gone, staying] = [await View.attach(puppet.session), await View.attach(puppet.session)];
  gone.detach();
  await puppet.show('later');
  await staying.shows('later');
  assert.deepEqual(gone.outline(), ['pty-snapshot']);
  assert.equal(gone.text(), '');
});

test('a view follows resizes and replacements, with a snapshot after each start', async (t) => {
  const puppet = await Puppet.open(t);
  const view = await View.attach(puppet.session);
  await puppet.show('first', { cols: 50, rows: 10 });
  const { epoch } = await puppet.session.restart();
  await puppet.show('second');
  await view.shows('second');
  assert.deepEqual(view.outline(), ['pty-snapshot', 'pty-resize', 'pty-exit', 'pty-started', 'pty-snapshot']);
  const snapshot = view.all('pty-snapshot')[1];
  assert.deepEqual([snapshot.epoch, snapshot.offset, snapshot.cols, snapshot.rows], [epoch, 0, 50, 10]);
  assert.equal(view.xterm.text(), 'second');
});

test('a view of an ended session gets its last screen and why it ended', async (t) => {
  const session = (await supervise(t)).open('a', sh('echo goodbye; exit 3'));
  const exit = await session.ended();
  const view = await View.attach(session);
  assert.deepEqual([view.events[0].state, view.events[0].ending, view.xterm.text()], ['ended', exit, 'goodbye']);
});

test('a view of vim after 1 MB of redraws has the same screen and modes', needs('vim'), async (t) => {
  const file = tempFile('text.c', 'int main(void) { return printf("%d", 42); } /* größe 端末 */\n'.repeat(100));
  const args = ['-n', '-u', 'DEFAULTS', '-i', 'NONE', '-c', 'set mouse=a', file];
  const spec = { command: 'vim', args, env: { LANG: 'C.UTF-8' }, screen: { answerQueries: true } };
  const session = (await supervise(t)).open('vim', spec);
  const raw = record(session);
  await session.waitFor('main');
  session.write(':for n in range(500) | redraw! | endfor | echo "finished" n\r');
  await session.waitFor('finished 499');
  const snapshot = await session.snapshot();
  assert.ok(snapshot.offset > 1e6, `only ${snapshot.offset} bytes`);
  await raw.when(() => raw.bytes().length >= snapshot.offset);

  const late = new Xterm(SIZE).play(snapshot.data);
  const whole = new Xterm(SIZE).play(raw.bytes().subarray(0, snapshot.offset));
  assert.equal(difference(late.describe(), whole.describe()), undefined);
  const { buffer, modes } = late.terminal;
  assert.deepEqual(
    [buffer.active.type, modes.bracketedPasteMode, modes.mouseTrackingMode],
    ['alternate', true, 'drag'],
  );
});

test('a resume keeps the earlier lines as scrollback, on a blank screen with every mode reset', async (t) => {
  const puppet = await Puppet.open(t, { restart: { when: 'always', delayMs: 0 } });
  await puppet.show('\x1b[31mone\r\ntwo\x1b[?1003h\x1b[?1006h\x1b[?2004h\x1b[?25l\x1b[2;5r\x1b(0\x1b[?1049hmenu\x1b[');
  const view = await View.attach(puppet.session);
  puppet.session.signal('SIGKILL');
  await view.nth(2, 'pty-snapshot');
  const expected = new Xterm(SIZE).play(`\x1b[31mone\r\ntwo\x1b[m${'\n'.repeat(24)}\x1b[H`);
  assert.equal(difference(view.xterm.describe(), expected.describe()), undefined);
  await puppet.show('three');
  assert.equal(await puppet.session.text(), 'three');
  assert.equal(await puppet.session.text({ scrollback: true }), 'one\ntwo\nthree');
});

test('a resume at another size wraps the earlier lines anew', async (t) => {
  const supervisor = await supervise(t);
  await supervisor.open('a', sh('printf abcdefgh', { cols: 10, rows: 1 })).ended();
  const session = supervisor.open('a', sh('printf new', { cols: 5, rows: 3 }));
  session.resize(5, 3);
  await session.ended();
  assert.equal(await session.text(), 'new');
  assert.match(await session.text({ scrollback: true }), /^abcde\n(fgh\n)?new$/);
});

test('a fresh start keeps nothing', async (t) => {
  const puppet = await Puppet.open(t);
  await puppet.show(`\x1b]2;old\x07\x1b]11;#123456\x07${'line\r\n'.repeat(50)}`);
  await puppet.session.restart();
  const { data } = await puppet.session.snapshot();
  assert.equal(difference(new Xterm(SIZE).play(data).describe(), new Xterm(SIZE).describe()), undefined);
  assert.ok(!data.includes('\x1b]'));
});

test('a snapshot holds no query, bell or clipboard write', async (t) => {
  const puppet = await Puppet.open(t);
  const { data } = await puppet.show(
    '\x07\x1b]2;title\x07\x1b[6n\x1b[c\x1b]11;?\x07\x1b]52;c;c2VjcmV0\x07a\x1b]52;c;c2Vj',
  );
  for (const unwanted of ['\x07', '[6n', '[c', '?', ']52', 'c2Vj']) assert.ok(!data.includes(unwanted), unwanted);
});

test('a view that stops reading is skipped ahead, and the process runs on', async (t) => {
  const done = `${tempDir()}/done`;
  const session = (await supervise(t)).open(
    'a',
    sh(`echo ready; read go; seq 2000000; echo finished; : >${done}; read end`),
  );
  const view = await View.attach(session);
  await view.shows('ready');
  session.write('\r');
  for (let waited = 0; !existsSync(done); waited += 10) {
    assert.ok(waited < PATIENCE_MS, 'the process is held up by its view');
    block(10);
  }
  await view.shows('finished');
  assert.equal(view.xterm.text(), await session.text());
  assert.ok(view.bytes().length < 8e6, `the view was sent ${view.bytes().length} of 17 million bytes`);
});

test('beside a flood, typing echoes in another session and Ctrl-C ends the flood', async (t) => {
  const supervisor = await supervise(t);
  const [flood, typing] = [supervisor.open('flood', { command: 'yes' }), supervisor.open('typing', { command: 'cat' })];
  flood.attach(() => {});
  await flood.waitFor('y\ny\ny');
  const view = await View.attach(typing);
  for (const key of 'abcde') {
    typing.write(key);
    await view.shows(key);
  }
  flood.write('\x03');
  assert.equal((await flood.ended()).signal, 'SIGINT');
});

test('a resume that fails at once gives up where a late view can see it, or falls back', async (t) => {
  const supervisor = await supervise(t);
  const spec = sh('echo fresh; read line', { resume: { args: ['-c', 'echo nothing to resume; exit 1'] } });
  const policy = { when: 'always', delayMs: 0 };
  const stuck = supervisor.open('stuck', { ...spec, restart: policy }, { mode: 'resume' });
  await stuck.ended();
  const view = await View.attach(stuck);
  assert.deepEqual([view.events[0].ending.next, view.xterm.text()], ['gave-up', 'nothing to resume']);

  const saved = supervisor.open('saved', { ...spec, restart: { ...policy, freshFallback: true } }, { mode: 'resume' });
  assert.equal(await saved.waitFor('fresh'), 'fresh');
});

test('unviewedTimeoutMs closes a session that never had a view', async (t) => {
  const supervisor = await supervise(t);
  const log = record(supervisor);
  const opened = performance.now();
  supervisor.open('a', { command: 'cat', unviewedTimeoutMs: 100 });
  assert.ok(log.timeOf(await log.event('session-closed')) - opened >= 100);
  assert.equal(supervisor.get('a'), undefined);
});

test('unviewedTimeoutMs counts from when the last view leaves', async (t) => {
  const session = (await supervise(t)).open('a', { command: 'cat', unviewedTimeoutMs: 500 });
  const [first, second] = [new View(session), new View(session)];
  await session.started();
  first.detach();
  await sleep(700);
  assert.equal(session.state, 'running');
  const left = performance.now();
  second.detach();
  await once(session, 'session-closed');
  assert.ok(performance.now() - left >= 500);
});
