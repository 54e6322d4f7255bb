// What a mounted terminal does, whatever shows it and whatever serves it.
import assert from 'node:assert/strict';
import { needs, tempDir, until } from '../../support/index.mjs';
import { enter, sees } from './browsers.mjs';

export const SHELL = { command: 'sh', env: { PS1: 'ready> ', ENV: '' } };
const REPLACED = { ...SHELL, restart: { when: 'always', delayMs: 0, attempts: 1000 } };
const script = (text, spec) => ({ command: 'sh', args: ['-c', text], ...spec });
const MARKUP = '<img src=x onerror="window.injected=true">';

/** The calls that the cases share, about the session `a`. */
export function withHelpers(stage) {
  const { page, host, load } = stage;
  const open = (spec) => host(({ supervisor }, spec) => void supervisor.open('a', spec), spec);
  const mount = (options) => page.evaluate((options) => rig.mount('a', options), options);
  return {
    ...stage,
    open,
    mount,
    /** Opens the session, and shows it with the focus. */
    async show(spec, options) {
      await open(spec);
      await load();
      await mount(options);
      await page.evaluate(() => rig.views[0].view.focus());
      await page.waitForFunction(() => rig.views[0].view.terminal);
    },
    /** A property of a view: see app/page.mjs. */
    read: (name, index = 0) => page.evaluate(([name, index]) => rig.views[index][name], [name, index]),
    session: (name) => host(({ supervisor }, name) => supervisor.get('a')?.[name], name),
    screen: () => host(({ supervisor }) => supervisor.get('a').text()),
    showsEpoch: (epoch) => page.waitForFunction((epoch) => rig.views[0].view.epoch === epoch, epoch),
    /** Kills the process, and each replacement as it starts. Resolves with the epoch of the one that is left. */
    kill: (times = 1) =>
      host(async ({ supervisor }, times) => {
        const session = supervisor.get('a');
        await session.started();
        while (times-- > 0) {
          const replaced = new Promise((resolve) => session.once('pty-started', resolve));
          session.signal('SIGKILL');
          await replaced;
        }
        return session.epoch;
      }, times),
    says: (text) => page.locator('.ptyvisor-overlay', { hasText: text }).waitFor(),
    terminals: () => page.locator('.xterm').count(),
  };
}

/** Types a sum and waits for its result, which the echo of the line does not hold. */
export async function answers(page, number = 21) {
  await enter(page, `echo "=$((${number} * 2))="`);
  await sees(page, `=${number * 2}=`);
}

export const CASES = {
  async 'typing gets its answer, in a terminal fitted to its element'({ page, show, read }) {
    await show(SHELL);
    await sees(page, 'ready>');
    await enter(page, 'echo "größe 端末 $(stty size)."');
    await sees(page, /größe 端末 \d+ \d+\./);
    const { cols, rows } = await read('size');
    assert.notEqual(rows, 24);
    await sees(page, `${rows} ${cols}.`);
  },

  async 'a killed process: the view swaps once, keeps history, focus and size, and is never blank'(stage) {
    const { page, show, read, session, kill, showsEpoch, terminals } = stage;
    // The replacement is slow to print, as an agent is.
    await show({ ...REPLACED, resume: { args: ['-c', 'sleep 0.2; exec sh'] } });
    await sees(page, 'ready>');
    await answers(page, 1);
    const [first, size] = [await session('epoch'), await read('size')];
    const second = await kill();
    await showsEpoch(second);
    assert.equal(await read('drawn'), 'ready>');
    await answers(page, 2);
    assert.deepEqual(await read('swaps'), [first, second]);
    assert.match(await read('text'), /^=2=$.*^=4=$/ms);
    assert.deepEqual([await read('hasFocus'), await read('size'), await terminals()], [true, size, 1]);
    assert.equal(await read('blanks'), 0);

    // The rig does notice a blank screen.
    await enter(page, String.raw`printf '\033[2J'; exec sleep 1000`);
    await page.waitForFunction(() => rig.views[0].blanks > 0);
  },

  async 'a swap does not take the focus from elsewhere'({ page, show, kill, showsEpoch }) {
    await show(REPLACED);
    await page.focus('#elsewhere');
    await showsEpoch(await kill());
    assert.equal(await page.evaluate(() => document.activeElement.id), 'elsewhere');
  },

  async 'ten respawns in a row end on the newest epoch, with one terminal'(stage) {
    const { page, show, read, kill, showsEpoch, terminals } = stage;
    await show(REPLACED);
    await sees(page, 'ready>');
    const newest = await kill(10);
    await showsEpoch(newest);
    await answers(page);
    const swaps = await read('swaps');
    assert.deepEqual(
      swaps,
      [...new Set(swaps)].sort((a, b) => a - b),
    );
    assert.deepEqual([swaps.at(-1), await terminals(), await read('blanks')], [newest, 1, 0]);
    assert.equal((await read('made')) - (await read('disposed')), 1);
  },

  async 'a respawn during the first attach ends on the newest epoch, once'(stage) {
    const { page, open, load, read, session, showsEpoch, terminals, host } = stage;
    await open(SHELL);
    await host(({ supervisor }) => supervisor.get('a').waitFor('ready>'));
    await load();
    const first = await session('epoch');
    const newest = await page.evaluate(async () => {
      rig.mount('a');
      rig.views[0].view.focus();
      return (await rig.client.session('a').restart()).epoch;
    });
    await showsEpoch(newest);
    await answers(page);
    assert.deepEqual(
      (await read('swaps')).filter((epoch) => epoch !== first),
      [newest],
    );
    assert.equal(await terminals(), 1);
  },

  async '`exit` shows the overlay, and its button gives a working session, by mouse and by keyboard'(stage) {
    const { page, show, says, session, showsEpoch, read } = stage;
    await show(SHELL);
    const button = page.getByRole('button', { name: 'Start new session' });
    for (const [code, press] of [
      [0, () => button.click()],
      [3, () => page.keyboard.press('Enter')],
    ]) {
      await sees(page, 'ready>');
      const ended = await session('epoch');
      await enter(page, `exit ${code}`);
      await says(`exited with code ${code}`);
      await press();
      await showsEpoch(await until(async () => (await session('epoch')) > ended && session('epoch')));
      await answers(page, code);
      assert.equal(await button.count(), 0);
    }
    assert.equal(await read('blanks'), 0);
  },

  async 'text typed after the button is pressed reaches the new process whole, though that prints nothing'(stage) {
    const { page, show, says, host, screen } = stage;
    await show(script('echo first; read line'));
    await sees(page, 'first');
    await enter(page, '');
    await says('exited with code 0');
    await host(({ supervisor }) => supervisor.open('a', { command: 'head', args: ['-n', '1'] }).stop());
    await says('Session stopped');
    await page.getByRole('button').click();
    await page.getByRole('button').waitFor({ state: 'detached' });
    await enter(page, 'every key');
    await says('exited with code 0');
    assert.equal(await screen(), 'every key\nevery key');
  },

  async 'mouse reports end with the process that asked for them'({ page, show, kill, screen }) {
    const resume = { args: ['-c', 'stty raw -echo; echo again; exec cat -v'] };
    const mouse = String.raw`stty raw -echo; printf '\033[?1003;1006hready'; exec cat -v`;
    await show({ ...REPLACED, args: ['-c', mouse], resume });
    await sees(page, 'ready');
    await page.mouse.click(100, 100);
    await sees(page, '^[[<0;');
    await Promise.all([kill(), page.mouse.move(400, 200, { steps: 20 })]);
    await sees(page, 'again');
    await page.mouse.click(100, 100);
    await page.keyboard.type('.');
    await sees(page, '.');
    assert.match(await screen(), /^again\s+\.$/);
  },

  async 'the overlay names a signal, a crash loop and a failed start, also to a view that comes late'(stage) {
    const { show, open, load, mount, says, host } = stage;
    await show(script('exit'));
    await says('exited with code 0');
    for (const [spec, why] of [
      [script('kill -KILL $$'), /killed by SIGKILL/],
      [script('exit 7', { restart: { when: 'always', delayMs: 0, stableMs: 1e6 } }), /Crash loop.*code 7/],
      [{ command: 'no-such-program' }, /Failed to start.*no-such-program/],
    ]) {
      await open(spec);
      await says(why);
      await load();
      await mount();
      await says(why);
    }
    await host(({ supervisor }) => supervisor.get('a').close());
    await says('Session closed');
    assert.equal(await stage.page.getByRole('button').count(), 0);
  },

  async 'with Grant.open, the button opens an id that has been closed'({ page, show, host, says, read }) {
    await host((context, spec) => void (context.grant = { sessions: ['a'], open: () => spec }), SHELL);
    await show(script('echo first; exec cat'));
    await sees(page, 'first');
    await host(({ supervisor }) => supervisor.get('a').close());
    await says('Session closed');
    await page.getByRole('button').click();
    await sees(page, 'ready>');
    await enter(page, 'echo "$(stty size)."');
    const { cols, rows } = await read('size');
    await sees(page, `${rows} ${cols}.`);
  },

  async 'a reload with vim open shows the same screen and modes, and types nothing'(stage) {
    const { page, show, load, mount, read, host, screen } = stage;
    const args = ['--clean', '-n', '-i', 'NONE', '--cmd', 'set t_fe= t_fd=', '-c', 'set mouse=a number'];
    await show({ command: 'vim', args, cwd: tempDir() });
    await sees(page, '~');
    await page.keyboard.type('ione\ntwo words');
    await sees(page, /two words.*INSERT.*2,10/s);
    const look = () =>
      page.evaluate(() => {
        const { modes, buffer } = rig.views[0].view.terminal;
        return { modes, type: buffer.active.type, cursor: [buffer.active.cursorX, buffer.active.cursorY] };
      });
    await until(async () => (await look()).cursor[1] === 1, 'the cursor to be put back');
    const before = [await read('drawn'), await look()];
    assert.deepEqual([before[1].type, before[1].modes.bracketedPasteMode], ['alternate', true]);
    assert.notEqual(before[1].modes.mouseTrackingMode, 'none');

    await host((context) => {
      const session = context.supervisor.get('a');
      const write = session.write.bind(session);
      context.typed = '';
      session.write = (data) => ((context.typed += Buffer.from(data)), write(data));
    });
    await load();
    await mount();
    await sees(page, 'two words');
    assert.deepEqual([await read('drawn'), await look()], before);
    await page.evaluate(() => rig.views[0].view.focus());
    await page.keyboard.type('!');
    await sees(page, 'two words!');
    assert.equal(await host(({ typed }) => typed), '!');
    assert.match(await screen(), /1 one\n +2 two words!\n~/);
  },

  async 'a query is answered once with two views open, and colours come from the theme'(stage) {
    const { page, show, mount, screen } = stage;
    const theme = { background: 'rgb(18, 52, 86)' };
    const ask = String.raw`printf '\033[6n\033]11;?\007asked'`;
    await show(script(`stty -icanon -echo; echo ready; read go; ${ask}; exec cat -v`), { theme });
    await mount({ theme });
    await page.waitForFunction(() => rig.views.every(({ drawn }) => drawn === 'ready'));
    await enter(page, '');
    await page.waitForFunction(() => rig.views.every(({ drawn }) => drawn.includes('rgb:')));
    await page.keyboard.type('.');
    await page.waitForFunction(() => rig.views[0].drawn.endsWith('.'));
    assert.equal(await screen(), 'ready\nasked^[[2;1R^[]11;rgb:1212/3434/5656^[\\.');
  },

  async 'a hidden element keeps the size, follows a respawn, and is current when shown'(stage) {
    const { page, show, read, kill, showsEpoch, host, session } = stage;
    await show(REPLACED);
    await sees(page, 'ready>');
    const size = await read('size');
    await page.evaluate(() => (rig.views[0].element.hidden = true));
    await showsEpoch(await kill());
    await host(({ supervisor }) => supervisor.get('a').write('echo "un""seen"\r'));
    await page.waitForFunction(() => rig.views[0].text.includes('unseen'));
    assert.deepEqual({ cols: await session('cols'), rows: await session('rows') }, size);

    await page.evaluate(() =>
      Object.assign(rig.views[0].element, { hidden: false, style: 'width: 500px; height: 300px' }),
    );
    await sees(page, 'unseen');
    await page.waitForFunction(({ cols }) => rig.views[0].size.cols < cols, size);
    assert.equal((await read('size')).cols, await session('cols'));
  },

  async 'a view that is mounted hidden takes its size when first shown'({ page, show, read, session }) {
    await show(SHELL, { hidden: true });
    assert.equal(await session('rows'), 24);
    await page.evaluate(() => (rig.views[0].element.hidden = false));
    await sees(page, 'ready>');
    await page.waitForFunction(() => rig.views[0].size.rows !== 24);
    assert.equal((await read('size')).rows, await session('rows'));
  },

  async 'a view that is resized while hidden keeps following the output'({ page, show, host, read }) {
    await show(script('echo ready; read go; seq 100; echo end; exec cat'));
    await sees(page, 'ready');
    // xterm.js puts a hidden terminal's resize off until the page is idle, which a busy one is not.
    await page.evaluate(async () => {
      globalThis.requestIdleCallback = () => 1;
      const { element } = rig.views[0];
      element.hidden = true;
      await new Promise((resolve) => new IntersectionObserver(resolve).observe(element));
    });
    await host(({ supervisor }) => (supervisor.get('a').resize(40, 5), supervisor.get('a').write('\n')));
    await page.waitForFunction(() => rig.views[0].text.includes('end'));
    assert.equal(await read('scrolledBack'), 0);
  },

  async 'of two views, the one last used sets the size'({ page, show, mount, session }) {
    await show(SHELL, { width: 800, height: 300 });
    await mount({ width: 400, height: 200 });
    const allHave = (isNarrow) =>
      page.waitForFunction(
        (isNarrow) => rig.views.every(({ view }) => view.terminal?.cols < 60 === isNarrow),
        isNarrow,
      );
    await page.waitForFunction(() => rig.views[1].view.terminal);
    await allHave(true);
    await page.keyboard.type('x');
    await allHave(false);
    await page.locator('.ptyvisor').nth(1).click();
    await allHave(true);
    assert.ok((await session('cols')) < 60);
  },

  async 'a title or an error that holds HTML stays text'({ page, show, open, says }) {
    await show({ command: 'sh', args: ['-c', String.raw`printf '\033]0;%s\007%s' "$0" "$0"`, MARKUP] });
    await says('exited with code 0');
    await sees(page, MARKUP);
    await open({ command: MARKUP });
    await says('<img src=x onerror=');
    assert.deepEqual(await page.evaluate(() => [document.images.length, 'injected' in window]), [0, false]);
  },

  async 'a paste is bracketed once, and cannot end itself'({ page, show, screen }) {
    await show(script(String.raw`stty raw -echo; printf '\033[?2004hready'; exec cat -v`));
    await sees(page, 'ready');
    await page.evaluate(() => {
      const clipboardData = new DataTransfer();
      clipboardData.setData('text/plain', 'one\n\x1b[201~two');
      document.activeElement.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true }));
    });
    await sees(page, 'two^[[201~');
    assert.equal(await screen(), 'ready^[[200~one^Mtwo^[[201~');
  },

  async 'a flood redraws in place and ends on the right screen, and Ctrl-C ends one'({ page, show, read, screen }) {
    await show(SHELL);
    await sees(page, 'ready>');
    await enter(page, 'seq 1500000');
    await sees(page, /1500000\s*ready>/);
    assert.equal(await read('drawn'), await screen());
    await enter(page, 'yes "flo""od"');
    await sees(page, 'flood');
    await page.keyboard.press('Control+c');
    await sees(page, /flood.*ready>\s*$/s);
    await answers(page);
    assert.deepEqual([await read('made'), await read('blanks')], [1, 0]);
  },

  async 'a flood in one view leaves another one usable'({ page, show, host }) {
    await show(SHELL);
    await host(({ supervisor }) => void supervisor.open('b', { command: 'yes', args: ['flood'] }));
    await page.evaluate(() => rig.mount('b', { height: 200 }));
    await sees(page, 'flood');
    await sees(page, 'ready>');
    await answers(page);
  },

  async 'a reload releases the attachment'({ page, load, mount, host, session }) {
    await host((context, spec) => void (context.release = context.supervisor.open('a', spec).retain()), {
      ...SHELL,
      unviewedTimeoutMs: 500,
    });
    await load();
    await mount();
    await sees(page, 'ready>');
    await host(({ release }) => release());
    await page.evaluate(() => rig.views[0].view.focus());
    await answers(page);
    await load();
    await until(async () => !(await session('state')), 'the unviewed session to close');
  },

  async '200 swaps leak no terminal and no listener'({ page, show, read, host }) {
    await show(SHELL);
    await sees(page, 'ready>');
    const devtools = await page.context().newCDPSession(page);
    const swap = (times) =>
      page.evaluate(async (times) => {
        const [{ view }] = rig.views;
        while (times-- > 0) {
          const { epoch } = await rig.client.session('a').restart();
          while (view.epoch !== epoch) await new Promise((resolve) => setTimeout(resolve));
        }
      }, times);
    async function census() {
      await devtools.send('HeapProfiler.collectGarbage');
      const { nodes, jsEventListeners } = await devtools.send('Memory.getDOMCounters');
      const hostListeners = await host(
        ({ supervisor }) =>
          [supervisor, supervisor.get('a')].flatMap((each) => each.eventNames().flatMap((name) => each.listeners(name)))
            .length,
      );
      return { nodes, jsEventListeners, hostListeners, terminals: await read('uncollected') };
    }

    await swap(5);
    const before = await census();
    await swap(200);
    assert.deepEqual([(await read('swaps')).length, await read('made'), await read('disposed')], [206, 206, 205]);
    // A disposed terminal's last timers hold it for a moment.
    let after;
    const hasGrown = async () => Object.entries((after = await census())).some(([name, count]) => count > before[name]);
    await until(async () => !(await hasGrown())).catch(() => assert.deepEqual(after, before));

    await page.evaluate(() => rig.views[0].view.dispose());
    assert.deepEqual([await read('disposed'), await page.locator('.ptyvisor').count()], [206, 0]);
  },
};

/** Declares each case whose name matches `only` with `test`, on the stage that `makeStage(t)` gives. */
export function declareCases(test, makeStage, only = /./) {
  for (const [name, run] of Object.entries(CASES).filter(([name]) => only.test(name))) {
    test(name, name.includes('vim') ? needs('vim') : {}, async (t) => run(withHelpers(await makeStage(t))));
  }
}
