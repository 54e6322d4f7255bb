// Conversations in a sandboxed Electron window. The page gets one MessagePort, and nothing else of Node's.
const { join } = require('node:path');
const { app, BrowserWindow, MessageChannelMain } = require('electron');
const { Supervisor } = require('ptyvisor');
const { serve } = require('ptyvisor/serve');
const { grantConversations } = require('../frontend/host.cjs');

// From start.mjs, in the environment because Chromium would read a command's flags as its own.
const { page, launch, daemon } = JSON.parse(process.env.PTYVISOR_EXAMPLE);
delete process.env.PTYVISOR_EXAMPLE;

let supervisor;

async function supervise() {
  // A daemon's sessions run on when this app quits or crashes, and its next run finds them.
  supervisor = daemon ? await Supervisor.connect({ name: 'ptyvisor-example' }) : new Supervisor();
  supervisor.once('daemon-lost', () => {
    // Each page gets a port to the new supervisor as it loads.
    supervise().then(() => BrowserWindow.getAllWindows().forEach((window) => window.reload()), fail);
  });
}

function fail(error) {
  console.error(error.message);
  app.exit(1);
}

function openWindow() {
  const window = new BrowserWindow({
    width: 1180,
    height: 720,
    backgroundColor: '#12151c',
    autoHideMenuBar: true,
    webPreferences: {
      preload: join(__dirname, 'preload.cjs'),
      contextIsolation: true,
      sandbox: true,
      spellcheck: false,
    },
  });
  const { webContents } = window;
  // Whatever this window loads gets a shell, so it must never load anything else.
  webContents.on('will-navigate', (event, url) => url === webContents.getURL() || event.preventDefault());
  webContents.setWindowOpenHandler(() => ({ action: 'deny' }));
  // Once for each load. A reload closes the old port, which releases its views.
  webContents.on('did-finish-load', () => {
    const { port1, port2 } = new MessageChannelMain();
    serve(supervisor, port1, grantConversations(supervisor, launch));
    webContents.postMessage('pty-port', null, [port2]);
  });
  window.loadFile(page);
}

app.whenReady().then(supervise).then(openWindow).catch(fail);
app.on('window-all-closed', () => app.quit());
app.once('will-quit', async (event) => {
  event.preventDefault();
  // Waits until this process's own sessions are gone, and lets a daemon's run on.
  await supervisor?.detach();
  app.exit();
});
