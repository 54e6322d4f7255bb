// Runs every test, on a package that is already built.

import { run } from './run.mjs';

function runTests(pattern, env = {}) {
  const flags = ['--test', '--test-reporter=spec', '--test-concurrency=2', '--test-timeout=600000'];
  run(process.execPath, [...flags, pattern], { env: { ...process.env, ...env } });
}

run(process.execPath, ['scripts/types.mjs', '--check']);
run('cargo', ['test', '--workspace']);
runTests('__test__/**/*.test.mjs');
runTests('__test__/{core,screen}/**/*.test.mjs', { PTYVISOR_TEST_KIND: 'daemon' });
