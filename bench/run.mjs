import { execFileSync } from 'node:child_process';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import os from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { drawChart } from './harness/chart.mjs';
import { runSuite } from './harness/rounds.mjs';
import { selectSuites, UsageError } from './harness/suites.mjs';
import { formatSuite, formatSummary } from './harness/tables.mjs';

const USAGE = 'usage: node bench/run.mjs [SUITE[/CASE]...] [--rounds N] [--only A,B] [--chart FILE] [--from FILE]';
const inBench = (name) => join(import.meta.dirname, name);

function readOptions() {
  const text = { type: 'string' };
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { rounds: text, only: text, chart: text, from: text, help: { type: 'boolean' } },
  });
  if (values.rounds !== undefined && !/^[1-9]\d*$/.test(values.rounds)) {
    throw new UsageError(`--rounds takes a positive integer, not '${values.rounds}'`);
  }
  const rounds = values.rounds && Number(values.rounds);
  return { ...values, picks: positionals, rounds, only: values.only?.split(',') };
}

function installPeers() {
  const modified = (name) => statSync(inBench(name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (modified('node_modules/.package-lock.json') >= modified('package-lock.json')) return;
  // Not `npm ci`, which refuses a lock file without ruspty's optional macOS packages.
  execFileSync('npm', ['install', '--no-save'], { cwd: inBench('.'), stdio: ['ignore', process.stderr, 'inherit'] });
}

function describeMachine() {
  const cores = `${os.availableParallelism()} cores of ${os.cpus()[0].model}`;
  const load = `load ${os.loadavg()[0].toFixed(1)} at the start`;
  return `${cores}, Linux ${os.release().split('-')[0]}, Node ${process.versions.node}, ${load}`;
}

async function measure(options) {
  if (process.platform !== 'linux') throw new UsageError('the benchmark reads /proc, so it runs on Linux only');
  const results = { machine: describeMachine(), suites: [] };
  installPeers();
  for (const suite of await selectSuites(options)) {
    results.suites.push(await runSuite(suite, options));
    console.log(formatSuite(results.suites.at(-1)));
    writeFileSync(inBench('results.json'), `${JSON.stringify(results, null, 2)}\n`);
  }
  return results;
}

function replay(file) {
  const results = JSON.parse(readFileSync(file, 'utf8'));
  for (const suite of results.suites) console.log(formatSuite(suite));
  return results;
}

async function main(options) {
  if (options.help) return console.log(USAGE);
  const results = options.from ? replay(options.from) : await measure(options);
  console.log(formatSummary(results));
  if (options.chart) writeFileSync(options.chart, drawChart(results));
  const failed = results.suites.some(({ cases }) => cases.some(({ failures }) => Object.keys(failures).length > 0));
  process.exitCode = failed ? 1 : 0;
}

try {
  await main(readOptions());
} catch (error) {
  if (!(error instanceof UsageError) && !error.code?.startsWith('ERR_PARSE_ARGS')) throw error;
  console.error(`${error.message}\n${USAGE}`);
  process.exitCode = 2;
}
