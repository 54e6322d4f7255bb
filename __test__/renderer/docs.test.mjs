// Builds and runs the apps that docs/electron.md and docs/browser.md print.
import assert from 'node:assert/strict';
import { chmodSync, cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { buildSync } from 'esbuild';
import {
  descendantsOf,
  isAlive,
  needs,
  needsElectron,
  root,
  startElectron,
  startProgram,
  tempDir,
  until,
} from '../support/index.mjs';
import { DEBUGGABLE, enter, launchChromium, newPage, sees, windowOf } from './support/browsers.mjs';
import { answers } from './support/view-cases.mjs';

const env = { SHELL: '/bin/sh', PS1: 'ready> ' };

/** The files of one section of a page. Each block's first line names its file. */
function filesIn(page, heading) {
  const sections = readFileSync(join(root, 'docs', page), 'utf8').split(/^## /m);
  const blocks = sections
    .find((text) => text.startsWith(heading))
    .matchAll(/^```\w+\n(?:\/\/|<!--) (\S+).*?\n(.*?)^```/gms);
  return Object.fromEntries([...blocks].map(([, name, code]) => [name, code]));
}

/** A folder that every user can read, with these files and a copy of the package. */
function makeApp(files, entry) {
  const app = tempDir();
  for (const folder of [app, dirname(app)]) chmodSync(folder, 0o755);
  for (const [name, code] of Object.entries(files)) writeFileSync(join(app, name), code);
  for (const part of ['package.json', 'dist', 'native']) {
    cpSync(join(root, part), join(app, 'node_modules', 'ptyvisor', part), { recursive: true });
  }
  for (const peer of ['@xterm', 'ws']) symlinkSync(join(root, 'node_modules', peer), join(app, 'node_modules', peer));
  buildSync({ entryPoints: [join(app, entry)], bundle: true, outdir: join(app, 'out') });
  return app;
}

async function survivesKillAndReload(page) {
  await sees(page, 'ready>');
  await answers(page, 1);
  await enter(page, 'kill -9 $$');
  await sees(page, /^\s*ready>\s*$/);
  await answers(page, 2);
  await page.reload();
  await sees(page, '=4=');
  await answers(page, 3);
  assert.deepEqual(page.errors, []);
}

const whole = filesIn('electron.md', 'A whole app');
for (const [where, files] of Object.entries({
  'the main process': whole,
  'a utility process': { ...whole, 'host.js': whole['sessions.js'], ...filesIn('electron.md', 'In a utility process') },
})) {
  test(
    `electron.md's app works from ${where}, in the system's sandbox, and quits cleanly`,
    needsElectron(),
    async (t) => {
      const app = makeApp(files, 'renderer.js');
      const electron = startElectron(t, join(app, 'main.js'), { home: app, flags: [DEBUGGABLE], env });
      const page = await windowOf(electron);
      await survivesKillAndReload(page);

      const read = (pid, file) => readFileSync(`/proc/${pid}/${file}`, 'latin1');
      const below = () => descendantsOf(electron.child.pid).filter(isAlive);
      const renderer = below().find(({ pid }) => read(pid, 'cmdline').includes('--type=renderer'));
      assert.match(read(renderer.pid, 'status'), /^NSpid:\s+\d+\s+\d+.*^Seccomp:\s+2/ms);

      // It lasts until SIGKILL, so only an app that waits for it sees its end.
      await enter(page, 'trap "" HUP TERM; exec sleep 1000');
      const stubborn = await until(() => below().find(({ name }) => name === 'sleep'));
      await page.evaluate(() => void setTimeout(() => window.close()));
      assert.deepEqual(await electron.exit(), { code: 0, signal: null }, electron.stderr);
      assert.equal(isAlive(stubborn), false);
    },
  );
}

test("browser.md's app works", needs('chromium'), async (t) => {
  const cwd = makeApp(filesIn('browser.md', 'A whole app'), 'page.js');
  const [url] = await startProgram(t, process.execPath, ['server.mjs'], { cwd, env }).output(/^http\S+(?=\n)/);
  const browser = await launchChromium();
  t.after(() => browser.close());
  const page = await newPage(browser);
  await page.goto(url);
  await survivesKillAndReload(page);
});
