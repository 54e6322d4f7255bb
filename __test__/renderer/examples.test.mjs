// Both examples, started as their npm scripts start them, and used by their buttons.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { promisify } from 'node:util';
import {
  descendantsOf,
  electronFlags,
  gone,
  isAlive,
  needs,
  needsElectron,
  root,
  startOnDisplay,
  startProgram,
  tempDir,
} from '../support/index.mjs';
import { DEBUGGABLE, enter, launchChromium, newPage, sees, windowOf } from './support/browsers.mjs';
import { answers } from './support/view-cases.mjs';

const { scripts } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
/** The script's last step, after the build. */
const entryOf = (name) => join(root, /&& node (\S+)$/.exec(scripts[`example:${name}`])[1]);

const SHELL = { SHELL: '/bin/sh', PS1: 'ready> ' };

const press = (page, name) => page.getByRole('button', { name, exact: true }).click();
const hasTab = (page, text) => page.getByRole('tab').filter({ hasText: text }).waitFor();
const shellsOf = ({ child }) => descendantsOf(child.pid).filter(({ name }) => name === 'sh');

async function useEveryButton(page) {
  await sees(page, 'ready>');
  await enter(page, String.raw`printf '\033]0;<b>%s</b>\007' bold`);
  await hasTab(page, /Conversation 1\s*epoch 1\s*running<b>bold<\/b>/);
  assert.equal(await page.locator('b').count(), 0);

  await press(page, 'New conversation');
  await hasTab(page, /Conversation 2\s*epoch 2\s*running/);
  await sees(page, /^\s*ready>\s*$/);
  await answers(page, 2);
  await press(page, 'Restart');
  await hasTab(page, /Conversation 2\s*epoch 3\s*running/);
  await press(page, 'Stop');
  await hasTab(page, /Conversation 2\s*epoch 3\s*ended/);
  await press(page, 'Start new session');
  await hasTab(page, /Conversation 2\s*epoch 4\s*running/);
  await press(page, 'Close');
  await sees(page, 'printf');
  await answers(page, 1);

  await page.reload();
  await sees(page, '=2=');
  assert.equal(await page.getByRole('tab').count(), 1);
  assert.deepEqual(page.errors, []);
}

describe('the web example', needs('chromium'), () => {
  let browser;
  before(async () => (browser = await launchChromium()));
  after(() => browser.close());

  async function visit(t, ...args) {
    const server = startProgram(t, process.execPath, [entryOf('web'), ...args], { env: SHELL });
    const [url] = await server.output(/http:\/\/127\.0\.0\.1:\d+\/#[\w-]{32}(?=\n)/);
    const page = await newPage(browser);
    t.after(() => page.close());
    await page.goto(url);
    return { server, page, url };
  }

  test("runs the user's shell in tabs, refuses a wrong token, and ends its shells on Ctrl-C", async (t) => {
    const { server, page, url } = await visit(t);
    await useEveryButton(page);
    await page.goto(url.replace(/#.*/, '#wrong'));
    await page.getByText('not authorised (4401)').waitFor();

    const shells = shellsOf(server);
    assert.equal(shells.length, 1);
    server.child.kill('SIGINT');
    assert.deepEqual([await server.exit(), shells.filter(isAlive)], [{ code: 0, signal: null }, []]);
  });

  test('runs a given command, and shows its crash loop', async (t) => {
    const { page } = await visit(t, 'sh', '-c', 'echo "$0"; exit 7', '--port');
    await hasTab(page, 'crash loop');
    await page.getByRole('alert').getByText('exited with code 7').waitFor();
    await sees(page, '--port');
  });

  test("ends a closed tab's sessions", async (t) => {
    const { server, page } = await visit(t, '--unviewed-timeout-ms', '1000');
    await sees(page, 'ready>');
    const shells = shellsOf(server);
    assert.equal(shells.length, 1);
    await page.close();
    await gone(...shells);
  });
});

describe('the Electron example', needsElectron(), () => {
  async function start(t, args = [], env = {}) {
    const flags = [...electronFlags(), DEBUGGABLE].map((flag) => `--electron-flag=${flag}`);
    const command = [process.execPath, entryOf('electron'), ...flags, ...args];
    const app = startOnDisplay(t, command, { env: { ...SHELL, ...env } });
    const page = await windowOf(app);
    async function quit() {
      await page.evaluate(() => void setTimeout(() => window.close()));
      assert.deepEqual(await app.exit(), { code: 0, signal: null }, app.stderr);
    }
    return { app, page, quit };
  }

  test("runs the user's shell in tabs, and ends it with the window", async (t) => {
    const { app, page, quit } = await start(t);
    await useEveryButton(page);
    const shells = shellsOf(app);
    assert.equal(shells.length, 1);
    await quit();
    assert.deepEqual(shells.filter(isAlive), []);
  });

  test('with --daemon, finds its conversations again after a quit, and outlasts the daemon', async (t) => {
    const env = { PTYVISOR_SOCKET_DIR: tempDir(), PTYVISOR_DAEMON_IDLE_MS: '1' };
    const command = (...args) =>
      promisify(execFile)(process.execPath, [join(root, 'dist/cli.js'), '--name', 'ptyvisor-example', ...args], {
        env: { ...process.env, ...env },
      });
    try {
      const first = await start(t, ['--daemon'], env);
      await sees(first.page, 'ready>');
      await enter(first.page, 'kept=21');
      await answers(first.page, 1);
      await press(first.page, 'New conversation');
      await hasTab(first.page, /Conversation 2\s*epoch 2\s*running/);
      await first.quit();
      await command('run', 'from-outside', '--', 'cat');

      const { page, quit } = await start(t, ['--daemon'], env);
      await sees(page, '=2=');
      assert.deepEqual(await page.locator('.tab .name').allTextContents(), [
        'Conversation 1',
        'Conversation 2',
        'from-outside',
      ]);
      await enter(page, 'echo "kept $kept"');
      await sees(page, 'kept 21');

      await command('shutdown');
      await sees(page, /^\s*ready>\s*$/);
      await page.getByRole('tab').nth(1).waitFor({ state: 'detached' });
      await sees(page, 'ready>');
      await answers(page);
      await quit();
    } finally {
      await command('shutdown');
    }
  });
});
