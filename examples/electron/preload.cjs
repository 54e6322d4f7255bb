const { ipcRenderer } = require('electron');

// contextBridge cannot carry a port; window.postMessage can.
ipcRenderer.on('pty-port', ({ ports }) => globalThis.postMessage('pty-port', '*', ports));
