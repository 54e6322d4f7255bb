// A mounted terminal in a sandboxed window of real Electron, over a MessagePort.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { descendantsOf, gone, isAlive, needsElectron, own, signalOwn, until } from '../support/index.mjs';
import { sees } from './support/browsers.mjs';
import { electronStage, reuse } from './support/stages.mjs';
import { answers, declareCases, SHELL, withHelpers } from './support/view-cases.mjs';

/** One Electron for all of a suite's tests. */
function sharedStage(hostIn) {
  const cleanups = [];
  let stage;
  before(async () => (stage = await electronStage({ after: (cleanup) => cleanups.push(cleanup) }, hostIn)));
  after(async () => {
    try {
      await stage.host(({ app }) => void setImmediate(() => app.quit()));
      await stage.electron.exit();
    } finally {
      for (const cleanup of cleanups) cleanup();
    }
  });
  return (t) => reuse(t, stage);
}

describe('in Electron, served by the main process', needsElectron(), () => {
  const stageFor = sharedStage('main');
  declareCases(test, stageFor);

  test('the page has nothing of Node, and whatever it posts ends its own link only', async (t) => {
    const { page, show, load, mount, host } = withHelpers(stageFor(t));
    await show(SHELL);
    assert.deepEqual(await page.evaluate(() => [typeof require, typeof process]), ['undefined', 'undefined']);
    for (const [make, code] of [
      [() => null, 1008],
      [() => undefined, 1008],
      [() => ({ type: 'restart', command: 'sh' }), 1008],
      [() => new Map([[1, new Date()]]), 1008],
      [() => new Uint8Array([255, 255, 255, 255, 0]), 1008],
      [() => new Uint8Array(2 ** 25), 1009],
    ]) {
      await page.reload();
      const closeCode = await page.evaluate(async (source) => {
        // Before any wait: the page's policy allows eval only while the debugger's call lasts.
        const message = (0, eval)(source)();
        const port = await rig.port;
        port.postMessage(message);
        return new Promise((resolve) => (port.onmessage = ({ data }) => data.closeCode && resolve(data.closeCode)));
      }, String(make));
      assert.equal(closeCode, code, String(make));
    }
    await load();
    await mount();
    await sees(page, 'ready>');
    assert.equal(await host(({ supervisor }) => supervisor.list().length), 1);
  });
});

describe('in Electron, served by a utility process', needsElectron(), () => {
  declareCases(test, sharedStage('utility'), /^(typing|a killed|`exit`|a flood|a reload)/);
});

describe('the end of an Electron window', needsElectron(), () => {
  for (const [how, end] of Object.entries({
    closed: ({ window }) => window.close(),
    crashed: ({ window }) => window.webContents.forcefullyCrashRenderer(),
  })) {
    test(`a ${how} window releases its attachment`, async (t) => {
      const { page, open, load, mount, host, session } = withHelpers(await electronStage(t, 'main'));
      await load();
      await mount();
      await page.getByText('Session closed').waitFor();
      await open({ ...SHELL, unviewedTimeoutMs: 1000 });
      await sees(page, 'ready>');
      await page.evaluate(() => rig.views[0].view.focus());
      await answers(page);
      await host(end);
      await until(async () => !(await session('state')), 'the unviewed session to close');
    });
  }
});

describe('quitting Electron during floods', needsElectron(), () => {
  const STUBBORN_FLOOD = {
    command: 'sh',
    args: ['-c', 'trap "" HUP TERM; setsid sleep 1000 & exec yes flood'],
    graceMs: 100,
  };

  async function flooding(t, hostIn) {
    const stage = await electronStage(t, hostIn);
    const { page, host, load, electron } = stage;
    await host(({ supervisor }, spec) => [...'abc'].forEach((id) => supervisor.open(id, spec)), STUBBORN_FLOOD);
    await load();
    await page.evaluate(() => [...'abc'].forEach((id) => rig.mount(id, { height: 200 })));
    await page.waitForFunction(() => rig.views.every(({ drawn }) => drawn.includes('flood')));
    const programs = await until(() => {
      const found = descendantsOf(electron.child.pid).filter(({ name }) => /^(yes|sleep|ptyvisor)/.test(name));
      return found.length === 9 && found.map(({ pid }) => own(pid));
    }, 'three keepers with two programs each');
    t.after(() => programs.forEach((program) => signalOwn(program)));
    return { ...stage, programs };
  }

  for (const [hostIn, how, quit] of [
    ['main', 'app.quit()', ({ app }) => void setImmediate(() => app.quit())],
    ['main', 'app.exit()', ({ app }) => void setImmediate(() => app.exit())],
    ['utility', 'app.quit()', ({ app }) => void setImmediate(() => app.quit())],
  ]) {
    test(`${how}, with the sessions in the ${hostIn} process, does not abort and leaves no process`, async (t) => {
      const { host, electron, programs } = await flooding(t, hostIn);
      await host(quit);
      assert.deepEqual(await electron.exit(), { code: 0, signal: null }, electron.stderr);
      assert.doesNotMatch(electron.stdout + electron.stderr, /FATAL|panicked|Aborted|Segmentation|Received signal/);
      await gone(...programs);
    });
  }

  test('after `await supervisor.detach()`, no process outlasts the app', async (t) => {
    const { host, electron, programs } = await flooding(t, 'main');
    await host(({ supervisor }) => supervisor.detach());
    assert.deepEqual(programs.filter(({ name }) => !name.startsWith('ptyvisor')).filter(isAlive), []);
    await host(({ app }) => void setImmediate(() => app.quit()));
    assert.deepEqual(await electron.exit(), { code: 0, signal: null }, electron.stderr);
  });
});
