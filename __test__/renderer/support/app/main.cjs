// A sandboxed window, served from this process or from a utility process.
const { join } = require('node:path');
const { app, BrowserWindow, MessageChannelMain, utilityProcess } = require('electron');

function hostInUtility() {
  const child = utilityProcess.fork(join(__dirname, 'host.cjs'));
  child.on('message', () => app.quit());
  return (port) => child.postMessage(null, [port]);
}

app.whenReady().then(() => {
  const preload = join(__dirname, '../../../../examples/electron/preload.cjs');
  const webPreferences = { preload, sandbox: true, contextIsolation: true, spellcheck: false };
  const window = new BrowserWindow({ width: 1200, height: 900, webPreferences });
  const serve = process.env.HOST_IN === 'utility' ? hostInUtility() : require('./host.cjs').host(app, window);
  window.webContents.on('did-finish-load', () => {
    const { port1, port2 } = new MessageChannelMain();
    serve(port1);
    window.webContents.postMessage('pty-port', null, [port2]);
  });
  window.loadFile(process.env.PAGE);
});
// The test decides when to quit.
app.on('window-all-closed', () => {});
