import assert from 'node:assert/strict';
import { localTest, root, startProgram } from '../support/index.mjs';

localTest('the headless example gets answers from a REPL, before and after its crash', async (t) => {
  const example = startProgram(t, process.execPath, ['examples/drive.mjs'], { cwd: root });
  assert.deepEqual(await example.exit(), { code: 0, signal: null }, example.stderr);
  assert.match(
    example.stdout,
    /^6 \* 7 is 42\nThe REPL died of SIGKILL\n2 \*\* 10 is 1024\n[^]*answer: 42\n[^]*answer: 1024/,
  );
});
