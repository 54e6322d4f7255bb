// PTYVISOR_MODEL_SECONDS makes this run for that long, with one seed after another.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { block, checkOrder, inTime, needs, randomFrom, record, seeded, supervise } from '../support/index.mjs';
import { IdModel } from './model.mjs';

const WEIGHTS = { open: 5, write: 8, restart: 2, stop: 1, close: 1, exit: 2, kill: 1, resize: 1 };
const CALLS = Object.entries(WEIGHTS).flatMap(([call, weight]) => Array(weight).fill(call));
const STEPS = 150;

async function drive(model, random) {
  const pauses = [
    () => {},
    () => {},
    () => nextTurn(),
    () => sleep(random.int(1, 8)),
    () => block(random.int(1, 3)),
    () => model.settle(),
  ];
  for (let step = 0; step < STEPS; step += 1) {
    model[random.pick(CALLS)]();
    const pause = random.pick(pauses)();
    if (pause) await pause;
  }
}

async function round(t, seed, counts) {
  const supervisor = await supervise(t);
  const log = record(supervisor);
  const models = ['a', 'b', 'c'].map((id, index) => new IdModel(supervisor, id, randomFrom(3 * seed + index)));
  await Promise.all(models.map((model) => drive(model, model.random)));
  for (const model of models) counts.echoes += await model.verify(log);
  await inTime(supervisor.close(), 'the supervisor to close');
  checkOrder(log.events, { finished: true });
  counts.calls += STEPS * models.length;
  counts.epochs += log.all('pty-started').length;
  counts.failedStarts += log.all('pty-failed').length;
  counts.events += log.events.length;
}

test('random calls on real processes keep every rule of order, state and input', needs('flock'), async (t) => {
  const until = performance.now() + 1000 * Number(process.env.PTYVISOR_MODEL_SECONDS ?? 0);
  const counts = { rounds: 0, calls: 0, epochs: 0, failedStarts: 0, events: 0, echoes: 0 };
  for (; counts.rounds < 6 || counts.echoes === 0 || performance.now() < until; counts.rounds += 1) {
    assert.ok(counts.rounds < 50 || counts.echoes > 0, 'no input is ever echoed');
    const seed = seeded(1).seed + counts.rounds;
    await round(t, seed, counts).catch((cause) => {
      throw new Error(`PTYVISOR_TEST_SEED=${seed} failed: ${cause.message}`, { cause });
    });
  }
  t.diagnostic(JSON.stringify(counts));
});
