import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { block, record, sh, superviseAndRecord } from '../support/index.mjs';
import { answers, ECHO, teller } from './specs.mjs';

/** A policy under which no process of a test lives long enough to earn its attempts back. */
const policy = (fields) => ({ when: 'always', delayMs: 1, stableMs: 120_000, ...fields });
const nexts = (log) => log.all('pty-exit').map(({ next }) => next);

/** Has a `teller` crash once its `count`th process is up; resolves with the time just before. */
async function crash(session, log, count) {
  await log.nth(count, 'pty-started');
  const time = performance.now();
  session.write('1\n');
  await log.nth(count, 'pty-exit');
  return time;
}

describe('replacement', { concurrency: true }, () => {
  test('by default an ended session stays ended until restart()', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const session = supervisor.open('a', { command: 'false' });
    await session.ended();
    await sleep(700);
    assert.deepEqual([session.state, nexts(log), log.outline()], ['ended', ['none'], ['pty-started', 'pty-exit']]);
    assert.equal((await session.restart()).cause, 'restart');
  });

  for (const [restart, script, next] of [
    ['never', 'exit 1', 'none'],
    ['on-failure', 'exit 0', 'none'],
    ['on-failure', 'exit 1', 'start'],
    ['on-failure', 'kill -KILL $$', 'start'],
    ['always', 'exit 0', 'start'],
    ['always', 'kill -KILL $$', 'start'],
  ]) {
    test(`under ${restart}, what follows "${script}" is ${next}`, async (t) => {
      const { supervisor, log } = await superviseAndRecord(t);
      await supervisor.open('a', sh(script, { restart })).ended();
      assert.equal(nexts(log)[0], next);
      assert.equal(log.all('pty-started').length > 1, next === 'start');
    });
  }

  test('the exit comes first; 500 ms later a resume without the first prompt, at the last size', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const spec = teller(['first prompt'], { resume: { args: teller(['--continue']).args }, restart: 'always' });
    const session = supervisor.open('a', spec);
    let stateAtExit;
    session.once('pty-exit', () => (stateAtExit = session.state));
    await log.output('[first prompt] 24 80');
    session.resize(120, 40);
    const crashed = await crash(session, log, 1);
    assert.deepEqual([stateAtExit, nexts(log)], ['waiting', ['start']]);
    const replacement = await log.nth(2, 'pty-started');
    assert.ok(log.timeOf(replacement) - crashed >= 499);
    assert.deepEqual(replacement, { ...replacement, mode: 'resume', cause: 'replace', cols: 120, rows: 40 });
    await log.output('[--continue] 40 120', { epoch: replacement.epoch });
  });

  test('a size asked for during the delay is the size of the replacement', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const session = supervisor.open('a', teller([], { restart: policy({ delayMs: 3000 }) }));
    session.once('pty-exit', () => session.resize(132, 50));
    await crash(session, log, 1);
    const { cols, rows, epoch } = await log.nth(2, 'pty-started');
    assert.deepEqual([cols, rows], [132, 50]);
    await log.output('50 132 ready', { epoch });
  });

  test('a second quick exit gives up', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const session = supervisor.open('a', { command: 'false', restart: 'always' });
    assert.equal((await session.ended()).next, 'gave-up');
    await sleep(1200);
    assert.deepEqual([session.state, nexts(log)], ['ended', ['start', 'gave-up']]);
  });

  test('five stable seconds earn the replacement back', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const session = supervisor.open('a', teller([], { restart: 'always' }));
    await crash(session, log, 1);
    await log.nth(2, 'pty-started');
    await sleep(5050);
    await crash(session, log, 2);
    assert.deepEqual(nexts(log), ['start', 'start']);
  });

  test('the time spent ending its descendants does not make a crashing process stable', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const spec = sh("trap '' HUP TERM; sleep 300 & exit 1", { graceMs: 2500, restart: policy({ stableMs: 2400 }) });
    supervisor.open('a', spec);
    await log.nth(2, 'pty-exit');
    assert.deepEqual(nexts(log), ['start', 'gave-up']);
  });

  test('the delay doubles with each further attempt', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const session = supervisor.open('a', teller([], { restart: policy({ delayMs: 100, attempts: 3 }) }));
    for (const [index, delay] of [100, 200, 400].entries()) {
      const crashed = await crash(session, log, index + 1);
      assert.ok(log.timeOf(await log.nth(index + 2, 'pty-started')) - crashed >= delay - 1);
    }
    await crash(session, log, 4);
    assert.deepEqual(nexts(log), ['start', 'start', 'start', 'gave-up']);
  });

  test('freshFallback tries one fresh start before giving up on a resume that failed', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const spec = sh('exit 1', { resume: { args: ['-c', 'exit 2'] }, restart: policy({ freshFallback: true }) });
    await supervisor.open('a', spec).ended();
    assert.deepEqual(
      log.all('pty-started').map(({ mode }) => mode),
      ['fresh', 'resume', 'fresh'],
    );
    assert.deepEqual(
      log.all('pty-exit').map(({ exitCode }) => exitCode),
      [1, 2, 1],
    );
    assert.deepEqual(nexts(log), ['start', 'start', 'gave-up']);
  });

  const resets = {
    'restart()': (session) => session.restart(),
    'open() on an ended session': (session, reopen) => session.stop().then(reopen),
    'open() on a stopping session': (session, reopen) => [session.stop(), reopen()],
  };
  for (const [call, reset] of Object.entries(resets)) {
    test(`${call} resets the count of attempts`, async (t) => {
      const { supervisor, log } = await superviseAndRecord(t);
      const spec = teller([], { restart: policy() });
      const session = supervisor.open('a', spec);
      await crash(session, log, 1);
      await log.nth(2, 'pty-started');
      await reset(session, () => supervisor.open('a', spec));
      await crash(session, log, 3);
      await crash(session, log, 4);
      assert.deepEqual(nexts(log).slice(2), ['start', 'gave-up']);
    });
  }

  test('an exit that was asked for is not replaced', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const session = supervisor.open('a', { ...ECHO, restart: policy() });
    await session.started();
    await session.stop();
    await sleep(100);
    assert.deepEqual([session.state, nexts(log), log.all('pty-started').length], ['ended', ['none'], 1]);
  });

  for (const call of ['stop', 'close']) {
    test(`${call}() during the delay cancels the replacement`, async (t) => {
      const { supervisor, log } = await superviseAndRecord(t);
      const session = supervisor.open('a', { command: 'false', restart: policy({ delayMs: 3000 }) });
      await log.event('pty-exit');
      const started = session.started();
      await session[call]();
      await assert.rejects(started, { code: 'ABORT_ERR' });
      await sleep(3200);
      assert.deepEqual(log.outline().slice(0, 3), ['pty-started', 'pty-exit', 'pty-failed']);
      assert.deepEqual([log.all('pty-started').length, log.all('pty-failed')[0].error.code], [1, 'ABORT_ERR']);
    });
  }

  test('restart() during the delay starts at once, and the delay starts nothing more', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const session = supervisor.open('a', teller([], { restart: policy({ delayMs: 3000 }) }));
    await crash(session, log, 1);
    const { cause, mode } = await session.restart();
    assert.deepEqual([cause, mode], ['restart', 'fresh']);
    await sleep(3200);
    assert.deepEqual(log.outline(), ['pty-started', 'pty-exit', 'pty-started']);
  });

  test('the late exit of an old process does nothing to the new one', async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const slowToGo = "trap 'sleep 0.3; exit 9' TERM; echo ready; while :; do sleep 0.05; done";
    const spec = sh(slowToGo, { resume: { command: 'cat', args: [] }, raw: true, graceMs: 120_000, restart: policy() });
    const session = supervisor.open('a', spec);
    await log.output('ready');
    await session.restart({ mode: 'resume' });
    await answers(session, log);
    assert.deepEqual(
      log.all('pty-exit').map(({ exitCode, cause }) => [exitCode, cause]),
      [[9, 'restarted']],
    );
    assert.deepEqual([session.state, log.all('pty-started').length], ['running', 2]);
  });
});

for (const delayMs of [0, 120_000]) {
  test(`open() on a stopping session takes the place of a replacement in ${delayMs} ms that it has not heard of`, async (t) => {
    const { supervisor, log } = await superviseAndRecord(t);
    const states = record(supervisor, ['session-state']);
    const leavesAChild = sh("trap '' HUP TERM; sleep 300 & exit 1", { graceMs: 300, restart: policy({ delayMs }) });
    const session = supervisor.open('a', leavesAChild);
    session.on('session-state', function reopen({ state }) {
      if (state !== 'stopping') return;
      session.off('session-state', reopen);
      // Meanwhile the child is killed, and the replacement planned.
      block(1000);
      supervisor.open('a', ECHO).write('for the new spec\n');
    });
    await log.output('for the new spec');
    assert.deepEqual(log.outline(), ['pty-started', 'pty-exit', 'pty-started']);
    const { cause, mode } = log.all('pty-started')[1];
    assert.deepEqual([cause, mode], ['open', 'resume']);
    assert.deepEqual(states.all('session-state', { state: 'waiting' }), []);
  });
}
