// Real Chromium and real Electron, each as a Playwright page.
import { chromium } from 'playwright-core';
import { OFFLINE, PATIENCE_MS, until, which } from '../../support/index.mjs';

/** Keeps the page's uncaught errors in `page.errors`. */
function watch(page) {
  page.setDefaultTimeout(PATIENCE_MS);
  page.errors = [];
  return page.on('pageerror', ({ stack }) => page.errors.push(stack));
}

export const launchChromium = () => chromium.launch({ executablePath: which('chromium'), args: OFFLINE });

export const newPage = async (browser, options) => watch(await browser.newPage(options));

/** The flag that `windowOf` needs. */
export const DEBUGGABLE = '--remote-debugging-port=0';

/** The first window of a running Electron. */
export async function windowOf(electron) {
  const [, address] = await until(() => {
    if (electron.child.exitCode !== null) throw new Error(`Electron has ended: ${electron.stdout}${electron.stderr}`);
    return /DevTools listening on (ws:\S+)\n/.exec(electron.stdout + electron.stderr);
  });
  const [context] = (await chromium.connectOverCDP(address, { noDefaults: true, timeout: PATIENCE_MS })).contexts();
  return watch(await until(() => context.pages().find((page) => page.url().startsWith('file:')), 'a window'));
}

/** Waits until a terminal on show has drawn `text`, a string or a RegExp. */
export const sees = (page, text) =>
  page.locator('.ptyvisor-terminal:not([inert]) .xterm-rows:visible', { hasText: text }).first().waitFor();

/** Types a line into whatever has the focus. */
export const enter = (page, line) => page.keyboard.type(`${line}\n`);
