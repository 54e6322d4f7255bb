// Conversations in a browser. It listens on loopback, and lets in whoever has the URL that it prints.
import { randomBytes, timingSafeEqual } from 'node:crypto';
import { createServer } from 'node:http';
import { extname } from 'node:path';
import { Supervisor } from 'ptyvisor';
import { serveWebSocket } from 'ptyvisor/serve';
import { bundle } from '../frontend/bundle.mjs';
import { grantConversations, readCommandLine } from '../frontend/host.cjs';

const USAGE = 'npm run example:web -- [--port N] [--unviewed-timeout-ms N] [COMMAND [ARG...]]';
const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.css': 'text/css' };

const { flags, launch } = readCommandLine(
  process.argv.slice(2),
  { port: { type: 'string', default: '0' }, 'unviewed-timeout-ms': { type: 'string', default: '300000' } },
  USAGE,
);
for (const [name, value] of Object.entries(flags)) {
  if (/^\d+$/.test(value)) continue;
  console.error(`--${name} takes a whole number, not '${value}'\nusage: ${USAGE}`);
  process.exit(2);
}

const files = await bundle(new URL('page.mjs', import.meta.url));
const server = createServer((request, response) => {
  const name = request.url.split('?')[0].slice(1) || 'index.html';
  if (!files.has(name)) return response.writeHead(404).end();
  response.writeHead(200, { 'content-type': `${TYPES[extname(name)]}; charset=utf-8`, 'x-frame-options': 'DENY' });
  response.end(files.get(name));
});

const token = Buffer.from(randomBytes(24).toString('base64url'));
function hasToken(request) {
  const given = Buffer.from(new URL(request.url, 'http://localhost').searchParams.get('token') ?? '');
  return given.length === token.length && timingSafeEqual(given, token);
}

const supervisor = new Supervisor();
const grant = grantConversations(supervisor, { ...launch, unviewedTimeoutMs: Number(flags['unviewed-timeout-ms']) });
const stopServing = serveWebSocket(supervisor, server, { authorize: (request) => (hasToken(request) ? grant : null) });

server.on('error', ({ message }) => {
  console.error(message);
  process.exit(1);
});
server.listen(Number(flags.port), '127.0.0.1', () => {
  console.log(`Open http://127.0.0.1:${server.address().port}/#${token}`);
});

for (const signal of ['SIGINT', 'SIGTERM']) {
  process.once(signal, async () => {
    stopServing();
    await supervisor.close();
    process.exit();
  });
}
