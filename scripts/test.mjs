// Runs every test, on a package that is already built.

import { readdirSync } from 'node:fs';
import { join } from 'node:path';

import { root, run } from './run.mjs';

const files = readdirSync(join(root, '__test__'), { recursive: true })
  .filter((file) => file.endsWith('.test.mjs'))
  .map((file) => join('__test__', file));

run(process.execPath, ['scripts/types.mjs', '--check']);
run('cargo', ['test', '--workspace']);
run(process.execPath, ['--test', '--test-reporter=spec', '--test-concurrency=2', '--test-timeout=600000', ...files]);
