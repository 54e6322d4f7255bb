// Each contender's side in Electron's main process: `(program) -> { overPort(port), overSocket(server), stop() }`.
// Each replaces the program when it exits.
const { WebSocketServer } = require('ws');

function ptyvisor(program) {
  const { Supervisor } = require('../../../dist/index.js');
  const { serve, serveWebSocket } = require('../../../dist/serve/index.js');
  const grant = { sessions: ['bench'] };
  const supervisor = new Supervisor();
  supervisor.open('bench', { ...program, restart: { when: 'always', delayMs: 0, attempts: 1000 } });
  return {
    overPort: (port) => serve(supervisor, port, grant),
    overSocket: (server) => serveWebSocket(supervisor, server, { authorize: () => grant, origins: ['file://'] }),
    stop: () => supervisor.close(),
  };
}

/** With flow control, reading stops while the page has this much to parse, and goes on when it is down to the rest. */
const [HIGH_WATER, LOW_WATER] = [100_000, 10_000];

/** Sends each chunk as it comes, and an empty one for an exit. */
function nodePty({ command, args, env }, hasFlowControl) {
  const { spawn } = require('node-pty');
  let pty;
  let send;
  let onExit;
  let unparsed = 0;

  function start(size) {
    pty = spawn(command, args, { ...size, env: { ...process.env, ...env }, encoding: null });
    pty.onData((chunk) => {
      send(chunk);
      if (hasFlowControl && (unparsed += chunk.length) > HIGH_WATER) pty.pause();
    });
    pty.onExit(() => onExit());
    onExit = () => {
      send(new Uint8Array(0));
      start(size);
    };
  }

  function handle(message) {
    const { size, input, parsed } = JSON.parse(message);
    if (size) start(size);
    if (input) pty.write(input);
    if (parsed && (unparsed -= parsed) < LOW_WATER) pty.resume();
  }

  return {
    overPort(port) {
      send = (chunk) => port.postMessage(chunk);
      port.on('message', ({ data }) => handle(data)).start();
    },
    overSocket(server) {
      new WebSocketServer({ server }).on('connection', (socket) => {
        send = (chunk) => socket.send(chunk);
        socket.on('message', handle);
      });
    },
    stop() {
      pty.kill();
      return new Promise((resolve) => (onExit = resolve));
    },
  };
}

module.exports = {
  ptyvisor,
  'node-pty': (program) => nodePty(program, false),
  'node-pty, paused': (program) => nodePty(program, true),
};
