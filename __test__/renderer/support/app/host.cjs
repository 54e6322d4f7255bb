const { Supervisor } = require('ptyvisor');
const { serve } = require('ptyvisor/serve');
const { obey } = require('./puppet.cjs');

/** Returns the call that serves a port, under the grant that the test has last set. */
exports.host = (app, window) => {
  const context = { app, window, supervisor: new Supervisor(), grant: { sessions: () => true } };
  obey(context);
  return (port) => serve(context.supervisor, port, context.grant);
};

if (process.type === 'utility') {
  const servePort = exports.host({ quit: () => process.parentPort.postMessage('quit') });
  process.parentPort.on('message', ({ ports }) => servePort(ports[0]));
}
