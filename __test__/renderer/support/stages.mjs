// The test page with a supervisor behind it, three ways. Each gives `{ page, host, load }`:
// `host(fn, argument)` runs the text of `fn` beside the supervisor, and `load()` loads the page anew and connects it.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { extname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { inTime, startElectron, supervise, tempDir } from '../../support/index.mjs';
import { DEBUGGABLE, newPage, windowOf } from './browsers.mjs';
import { EVERYTHING, servedSocket } from './links.mjs';

const inApp = (name) => fileURLToPath(new URL(`app/${name}`, import.meta.url));
const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.css': 'text/css' };

const site = tempDir();
buildSync({ entryPoints: [inApp('page.mjs')], bundle: true, outdir: site });
writeFileSync(join(site, 'index.html'), readFileSync(inApp('index.html')));

function sendFile({ url }, response) {
  const type = TYPES[extname(url)];
  if (!type) return response.writeHead(404).end();
  response.writeHead(200, { 'content-type': type }).end(readFileSync(join(site, url)));
}

/** A tab of `browser`, over a WebSocket. `options` are `serveWebSocket`'s. It also has what `servedSocket` gives. */
export async function chromiumStage(t, browser, options) {
  const page = await newPage(browser);
  t.after(() => page.close());
  t.after(() => assert.deepEqual(page.errors, []));
  const context = { supervisor: await supervise(t), grant: EVERYTHING };
  const served = await servedSocket(t, context.supervisor, { authorize: () => context.grant, ...options }, sendFile);
  async function load() {
    await page.goto(`http://${served.host}/index.html`);
    await page.evaluate(() => rig.connect('/api/pty'));
  }
  return { ...served, ...context, page, load, host: async (work, argument) => work(context, argument) };
}

/** A new Electron, with the supervisor in its `main` process or in a `utility` process. */
export async function electronStage(t, hostIn) {
  const path = join(tempDir(), 'puppet');
  const server = createServer().listen(path);
  const connected = once(server, 'connection').finally(() => server.close());
  t.after(() => server.close());
  const env = { HOST_IN: hostIn, PAGE: join(site, 'index.html'), PUPPET_SOCKET: path };
  const electron = startElectron(t, inApp('main.cjs'), { flags: [DEBUGGABLE], env });
  const page = await windowOf(electron);
  const [socket] = await inTime(connected, () => `the host: ${electron.stderr}`);
  const answers = createInterface(socket.on('error', () => {}))[Symbol.asyncIterator]();

  async function host(work, argument) {
    socket.write(`${JSON.stringify({ source: String(work), argument })}\n`);
    const { value: line = '{}' } = await inTime(answers.next(), `the host to run ${work}`);
    const { value, error } = JSON.parse(line);
    if (error) throw new Error(error);
    return value;
  }
  async function load() {
    await page.reload();
    await page.evaluate(() => rig.connect());
  }
  await page.waitForLoadState();
  return { electron, page, host, load };
}

/** Readies a stage for the next test, which is quicker than a new Electron. */
export function reuse(t, stage) {
  t.after(async () => {
    await stage.host(async (context) => {
      await context.supervisor.close();
      Object.assign(context, { supervisor: new context.supervisor.constructor(), grant: { sessions: () => true } });
    });
    assert.deepEqual(stage.page.errors.splice(0), []);
  });
  return stage;
}
