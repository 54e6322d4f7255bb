// Keys typed one at a time, each after the last one's echo: the input that skips the queue.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { describe, test } from 'node:test';
import { seeded, sh, supervise, superviseAndRecord } from '../support/index.mjs';
import { answers, ECHO } from './specs.mjs';

describe('keystrokes', { concurrency: 4 }, () => {
  test('keep their place among larger writes', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const random = seeded(11);
    const session = supervisor.open('a', ECHO);
    const sent = [];
    let [total, received] = [0, 0];
    session.on('pty-data', ({ data }) => (received += data.length));
    for (let step = 0; step < 600; step += 1) {
      sent.push(random.bytes(random.chance(0.1) ? random.int(33, 30_000) : random.int(1, 32)).map((byte) => byte >> 1));
      total += sent.at(-1).length;
      session.write(sent.at(-1));
      if (random.chance(0.6)) await log.when(() => received === total);
    }
    await log.when(() => received === total);
    assert.ok(log.bytes().equals(Buffer.concat(sent)));
  });

  test('follow a resize that was asked for first', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const session = supervisor.open('a', sh('while read key; do echo "$key $(stty size)"; done', { raw: true }));
    for (let cols = 20; cols < 60; cols += 1) {
      session.resize(cols, 10);
      session.write(`${cols}:\n`);
      const [, size] = await log.output(new RegExp(`^${cols}: (.*)\n`, 'm'));
      assert.equal(size, `10 ${cols}`);
    }
  });

  test('make a whole line, however long, in line mode', async (t) => {
    const session = (await supervise(t)).open('a', sh('head -n 1 | wc -c'));
    await session.started();
    for (let typed = 0; typed < 9000; typed += 30) {
      session.write('k'.repeat(30));
      await once(session, 'pty-data');
    }
    session.write('\r');
    await session.ended();
    assert.match(await session.text(), /^\s*9001\s*$/m);
  });

  test('go to the new process after restart()', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const session = supervisor.open('a', ECHO);
    await answers(session, log);
    await answers(session, log);
    const restarted = session.restart();
    session.write('new\n');
    const { epoch } = await restarted;
    await log.output('new\n', { epoch });
    assert.equal(log.text().match(/new/g).length, 1);
  });
});
