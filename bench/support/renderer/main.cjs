// Electron's main process: serves one contender to a sandboxed window, runs scenes there, and prints their results.
const { once } = require('node:events');
const { createServer } = require('node:http');
const { join } = require('node:path');
const { app, BrowserWindow, MessageChannelMain } = require('electron');
const HOSTS = require('./hosts.cjs');

const { page, contender, transport, scenes } = JSON.parse(process.env.PTYVISOR_BENCH);

/** Each returns the URL to connect to, if there is one. */
const TRANSPORTS = {
  port(host, webContents) {
    const { port1, port2 } = new MessageChannelMain();
    host.overPort(port1);
    webContents.postMessage('pty-port', null, [port2]);
  },
  async WebSocket(host) {
    const server = createServer();
    host.overSocket(server);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return `ws://127.0.0.1:${server.address().port}/api/pty`;
  },
};

async function play(webContents, { name, program, count }) {
  const { timed } = await import('../timings.mjs');
  const inPage = (call, ...args) => webContents.executeJavaScript(`rig.${call}(...${JSON.stringify(args)})`);
  await webContents.loadFile(page);
  const host = HOSTS[contender](program);
  await inPage('show', contender, await TRANSPORTS[transport](host, webContents));
  await inPage('warmUp', name);
  const before = process.cpuUsage();
  const timing = await timed(() => inPage('play', name, count));
  const { user, system } = process.cpuUsage(before);
  await host.stop();
  return { ...timing, processCpuMs: (user + system) / 1000 };
}

async function main() {
  await app.whenReady();
  const preload = join(__dirname, '../../../examples/electron/preload.cjs');
  const { webContents } = new BrowserWindow({
    width: 1200,
    height: 800,
    webPreferences: { preload, spellcheck: false },
  });
  const results = [];
  for (const scene of scenes) results.push(await play(webContents, scene));
  console.log(JSON.stringify(results));
}

main().then(
  () => app.exit(),
  (error) => {
    console.error(error);
    app.exit(1);
  },
);
