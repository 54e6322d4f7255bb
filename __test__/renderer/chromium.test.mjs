// A mounted terminal in real Chromium, over a WebSocket.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { needs, supervise } from '../support/index.mjs';
import { serveWebSocket } from 'ptyvisor/serve';
import { enter, launchChromium, sees } from './support/browsers.mjs';
import { disguisePeers, EVERYTHING } from './support/links.mjs';
import { chromiumStage } from './support/stages.mjs';
import { answers, declareCases, SHELL, withHelpers } from './support/view-cases.mjs';

describe('in Chromium', needs('chromium'), () => {
  let browser;
  before(async () => (browser = await launchChromium()));
  after(() => browser.close());
  const stageFor = async (t, options) => withHelpers(await chromiumStage(t, browser, options));

  declareCases(test, (t) => chromiumStage(t, browser));

  for (const [code, title, options, peer] of [
    [4401, 'Not authorised', { authorize: () => null }],
    [4403, 'Page not allowed', { origins: ['https://app.example'] }],
    [4404, 'No session', { authorize: () => ({ sessions: [] }) }],
    [4408, 'Address not allowed', {}, '192.0.2.1'],
    [1011, 'Server fault', { authorize: () => assert.fail('a bug') }],
  ]) {
    test(`refusal ${code} shows its own cause, and is not retried`, async (t) => {
      t.mock.method(process, 'emitWarning', () => {});
      const { page, server, open, load, mount, says } = await stageFor(t, options);
      if (peer) disguisePeers(server, peer);
      await page.clock.install();
      await page.addInitScript(() => {
        globalThis.sockets = 0;
        globalThis.WebSocket = new Proxy(WebSocket, {
          construct: (Real, args) => (globalThis.sockets++, new Real(...args)),
        });
      });
      await open(SHELL);
      await load();
      await mount();
      await says(new RegExp(`^${title}.*\\(${code}\\)`));
      await page.clock.fastForward(60_000);
      assert.deepEqual([await page.evaluate(() => globalThis.sockets), await page.getByRole('button').count()], [1, 0]);
    });
  }

  test('a cut link says so, reconnects, and carries on in the same terminal', async (t) => {
    let gate;
    const { page, supervisor, show, cut, read } = await stageFor(t, {
      authorize: async () => (await gate, EVERYTHING),
    });
    await show(SHELL);
    await sees(page, 'ready>');
    let letIn;
    gate = new Promise((resolve) => (letIn = resolve));
    cut();
    await page.getByRole('status').getByText('Reconnecting').waitFor();
    await enter(page, 'echo lost');
    supervisor.get('a').write('echo "mean""while"\r');
    letIn();
    await sees(page, 'meanwhile');
    await answers(page);
    assert.doesNotMatch(await read('text'), /lost/);
    assert.deepEqual([await read('made'), await read('blanks'), await page.getByRole('status').count()], [1, 0, 0]);
  });

  test('a redraw keeps the place of someone who has scrolled back', async (t) => {
    const { page, supervisor, show, cut, read } = await stageFor(t);
    await show({ command: 'sh', args: ['-c', 'seq 200; echo end; exec cat'] });
    await sees(page, 'end');
    await page.evaluate(() => rig.views[0].view.terminal.scrollLines(-50));
    await sees(page, '140');
    const before = await read('drawn');
    cut();
    supervisor.get('a').write('marker');
    await page.waitForFunction(() => rig.views[0].text.includes('marker'));
    await page.waitForFunction((before) => rig.views[0].drawn === before, before);
    assert.deepEqual([await read('scrolledBack'), await read('blanks')], [50, 0]);
  });

  test('after a reconnect, a lower epoch is shown too', async (t) => {
    const restartedServer = await supervise(t);
    const { epoch } = await restartedServer.open('a', { ...SHELL, env: { PS1: 'other> ' } }).started();
    const { page, server, show, stop, showsEpoch, kill, read } = await stageFor(t);
    await show({ ...SHELL, restart: { when: 'always', delayMs: 0 } });
    await showsEpoch(await kill());
    assert.ok((await read('swaps')).at(-1) > epoch);
    stop();
    t.after(serveWebSocket(restartedServer, server, { authorize: () => EVERYTHING }));
    await showsEpoch(epoch);
    await sees(page, 'other>');
    await answers(page);
  });

  test('a read-only view types nothing, keeps the size, and has no button', async (t) => {
    const { page, supervisor, show, says, screen } = await stageFor(t, {
      authorize: () => ({ sessions: ['a'], readOnly: true }),
    });
    await show(SHELL);
    await sees(page, 'ready>');
    await enter(page, 'echo typed');
    await assert.rejects(
      page.evaluate(() => rig.client.session('a').stop()),
      /may not change/,
    );
    supervisor.get('a').write('exit\r');
    await says('exited with code 0');
    assert.deepEqual([await screen(), supervisor.get('a').rows], ['ready> exit', 24]);
    assert.equal(await page.getByRole('button').count(), 0);
  });

  test('a wrong argument to mountTerminal throws, names the field, and leaves nothing in the element', async (t) => {
    const { page, load, mount } = await stageFor(t);
    await load();
    await assert.rejects(mount({ createTerminal: null }), /TypeError.*options.createTerminal/);
    await assert.rejects(mount({ overlays: false }), /TypeError.*overlays/);
    await assert.rejects(
      page.evaluate(() => rig.mount('a', { createTerminal: () => ({}) })),
      /a new Terminal/,
    );
    assert.equal(await page.locator('.ptyvisor').count(), 0);
  });
});
