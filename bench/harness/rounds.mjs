// Runs a suite's cases, round by round, and collects the samples as plain data.
import { fork } from 'node:child_process';
import { once } from 'node:events';

const DEFAULT_ROUNDS = 5;
const DEFAULT_TIMEOUT_MS = 60_000;

async function measureInChild(suiteName, spec, contender) {
  const child = fork(new URL('measure.mjs', import.meta.url), [suiteName, spec.name, contender], {
    execArgv: spec.execArgv ?? [],
    // Standard output is for the tables alone.
    stdio: ['ignore', process.stderr, process.stderr, 'ipc'],
    timeout: spec.timeoutMs ?? DEFAULT_TIMEOUT_MS,
    killSignal: 'SIGKILL',
  });
  let figures;
  child.once('message', (message) => (figures = message));
  const [code, signal] = await once(child, 'close');
  if (!figures) throw new Error(child.killed ? 'timed out' : `ended with ${signal ?? `code ${code}`} and no figures`);
  return figures;
}

/** Each round starts with another contender, so that none always runs in the wake of the same one. */
function inTurn(contenders, round) {
  return contenders.map((_, index) => contenders[(index + round) % contenders.length]);
}

async function runCase(suiteName, spec, options) {
  const { name, contenders, running, rows } = spec;
  const result = { name, contenders, rows, samples: {}, failures: {}, skipped: await spec.skip?.() };
  if (result.skipped || running.length === 0) return result;

  const rounds = options.rounds ?? spec.rounds ?? DEFAULT_ROUNDS;
  process.stderr.write(`${suiteName}/${name} `);
  await spec.prepare?.();
  const began = performance.now();
  for (let round = 0; round < rounds; round++) {
    for (const contender of inTurn(running, round)) {
      if (result.failures[contender]) continue;
      try {
        const figures = await measureInChild(suiteName, spec, contender);
        (result.samples[contender] ??= []).push(figures);
      } catch (error) {
        result.failures[contender] = error.message;
        delete result.samples[contender];
      }
    }
    process.stderr.write('.');
  }
  process.stderr.write(` ${Math.round((performance.now() - began) / 1000)} s\n`);
  return result;
}

export async function runSuite(suite, options) {
  const cases = [];
  for (const spec of suite.cases) cases.push(await runCase(suite.name, spec, options));
  return { name: suite.name, title: suite.title, cases };
}
