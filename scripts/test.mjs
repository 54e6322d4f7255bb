// Runs every test, on a package that is already built.

import { readdirSync } from 'node:fs';
import { join, sep } from 'node:path';

import { root, run } from './run.mjs';

const files = readdirSync(join(root, '__test__'), { recursive: true })
  .filter((file) => file.endsWith('.test.mjs'))
  .map((file) => join('__test__', file));

function runTests(files, env = {}) {
  const flags = ['--test', '--test-reporter=spec', '--test-concurrency=2', '--test-timeout=600000'];
  run(process.execPath, [...flags, ...files], { env: { ...process.env, ...env } });
}

run(process.execPath, ['scripts/types.mjs', '--check']);
run('cargo', ['test', '--workspace']);
runTests(files);
runTests(
  files.filter((file) => ['core', 'screen'].includes(file.split(sep)[1])),
  { PTYVISOR_TEST_KIND: 'daemon' },
);
