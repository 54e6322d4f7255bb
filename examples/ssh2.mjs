// Sessions over the ssh2 package, for an app that holds its own credentials or has no `ssh` to call.
//
//   node examples/ssh2.mjs USER@HOST:PORT KEY_FILE HOST_KEY.pub COMMAND [ARG...]

import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { Supervisor } from 'ptyvisor';
import ssh2 from 'ssh2';

const quote = (word) => `'${word.replaceAll("'", `'\\''`)}'`;

/** For a POSIX login shell. Unlike the spec's `ssh`, this shows `env` in the arguments of remote processes. */
function commandLine({ command = 'sh', args = [], cwd = '.', env = {} }) {
  const variables = Object.entries(env).flatMap(([name, value]) => (value === undefined ? [] : `${name}=${value}`));
  return `cd -- ${quote(cwd)} && exec env -- ${[...variables, command, ...args].map(quote).join(' ')}`;
}

function terminal(client, stream) {
  stream.on('close', () => client.end());
  return {
    stream,
    exited: new Promise((resolve, reject) => {
      stream.on('exit', (exitCode, signal) => resolve({ exitCode, signal }));
      client.on('close', () => reject(new Error('The link was lost')));
    }),
    resize: (cols, rows) => stream.setWindow(rows, cols, 0, 0),
    // The far end hangs up on the program.
    kill: () => client.end(),
  };
}

/** A `backend` that connects with `config`, as ssh2 takes it, for each start. */
export function ssh2Backend(config) {
  return async ({ launch, cols, rows, signal }) => {
    const client = new ssh2.Client();
    // An error is followed by `close`.
    client.on('error', () => {});
    try {
      await once(client.connect({ keepaliveInterval: 15_000, ...config }), 'ready', { signal });
      client.setNoDelay(true);
      const pty = { term: 'xterm-256color', cols, rows };
      return await new Promise((resolve, reject) => {
        // The listeners go on in the callback: after an `await`, a quick program's exit may have passed.
        client.exec(commandLine(launch), { pty }, (error, stream) =>
          error ? reject(error) : resolve(terminal(client, stream)),
        );
      });
    } catch (error) {
      client.end();
      throw error;
    }
  };
}

if (import.meta.url === pathToFileURL(process.argv[1] ?? '').href) {
  const [destination, keyFile, hostKeyFile, command, ...args] = process.argv.slice(2);
  const { username, hostname, port } = new URL(`ssh://${destination}`);
  const hostKey = ssh2.utils.parseKey(readFileSync(hostKeyFile)).getPublicSSH();
  const backend = ssh2Backend({
    host: hostname,
    port: Number(port || 22),
    username,
    privateKey: readFileSync(keyFile),
    hostVerifier: (key) => key.equals(hostKey),
  });

  const session = new Supervisor().open('remote', { command, args, backend });
  session.on('pty-data', ({ data }) => process.stdout.write(data));
  process.exitCode = (await session.ended()).exitCode ?? 1;
}
