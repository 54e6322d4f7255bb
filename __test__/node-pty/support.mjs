import { buildSync } from 'esbuild';
import { spawn } from 'ptyvisor/node-pty';
import { inTime, root, Watch } from '../support/index.mjs';

/** A module of the layer, for the cases that no process on this system can produce. */
export function importSource(file) {
  const options = { absWorkingDir: root, bundle: true, platform: 'node', format: 'esm', write: false };
  const [{ text }] = buildSync({ ...options, entryPoints: [`js/node-pty/${file}`] }).outputFiles;
  return import(`data:text/javascript,${encodeURIComponent(text)}`);
}

/** Spawns, and keeps what comes. `shows(text)` waits for output; `exit()` resolves with the exit event. */
export function watchSpawn(t, ...args) {
  const pty = spawn(...args);
  const watch = new Watch();
  const chunks = [];
  const exited = new Promise((resolve) => pty.onExit(resolve));
  const text = () => chunks.join('');
  const exit = () => inTime(exited, () => `the exit, after ${JSON.stringify(text().slice(-200))}`);
  pty.onData((data) => {
    chunks.push(data);
    watch.changed();
  });
  t.after(() => {
    pty.destroy();
    return exit();
  });
  const shows = (pattern) =>
    watch.when(
      () => text().match(pattern),
      () => `${pattern} in ${JSON.stringify(text().slice(-200))}`,
    );
  return { pty, chunks, text, shows, exit };
}

export const watchScript = (t, script, options) => watchSpawn(t, '/bin/sh', ['-c', script], options);

/** All the output of a script that succeeds. */
export async function outputOf(t, script, options) {
  const { exit, text } = watchScript(t, script, options);
  const { exitCode } = await exit();
  if (exitCode !== 0) throw new Error(`exit code ${exitCode}: ${text()}`);
  return text();
}
