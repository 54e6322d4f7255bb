// A real sshd on loopback, with keys, a home and a login shell of its own. The benchmark uses it too.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { descendantsOf, own, signalOwn } from '../../support/processes.mjs';

export const SSHD = '/usr/sbin/sshd';

let servers = 0;

/** Makes a key pair, and returns the public half. */
export function makeKey(file, passphrase = '') {
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', passphrase, '-C', '', '-f', file]);
  return readFileSync(`${file}.pub`, 'utf8');
}

/**
 * This process listens, and gives each connection to an `sshd -i`, so every link is a child that a test can cut.
 * `env` is added to each login's, and `settings` are further lines of sshd_config.
 */
export async function startSshd(folder, { shell = '/bin/bash', env = {}, settings = [] } = {}) {
  const file = (name) => join(folder, name);
  const writeLines = (name, lines) => writeFileSync(file(name), `${lines.join('\n')}\n`);
  // An address of its own, so that nobody takes the port while the server is down.
  const address = `127.${1 + ((process.pid >> 8) % 250)}.${process.pid % 256}.${1 + (servers++ % 250)}`;
  const links = [];
  const listener = createServer({ pauseOnConnect: true }, (socket) => {
    links.push(
      spawn(SSHD, ['-i', '-f', file('sshd_config'), '-E', file('log')], { stdio: [socket, socket, 'ignore'] }),
    );
    socket.destroy();
  });
  const listen = (port) => once(listener.listen(port, address), 'listening');
  await listen(0);
  const { port } = listener.address();

  const home = file('home');
  mkdirSync(home);
  if (process.getuid() === 0) mkdirSync('/run/sshd', { recursive: true });
  writeLines('authorized_keys', [makeKey(file('key'))]);
  writeLines('known_hosts', [`[${address}]:${port} ${makeKey(file('host_key'))}`]);
  const variables = Object.entries({ HOME: home, SHELL: shell, ...env }).map(([name, value]) => `"${name}=${value}"`);
  writeLines('sshd_config', [
    ...settings,
    `HostKey ${file('host_key')}`,
    `AuthorizedKeysFile ${file('authorized_keys')}`,
    'AuthenticationMethods publickey',
    'StrictModes no',
    'UsePAM no',
    'PermitUserRC no',
    `SetEnv ${variables.join(' ')}`,
    // What sshd does with the account's shell and home, which stay as they are.
    'ForceCommand cd && exec "$SHELL" -c "$SSH_ORIGINAL_COMMAND"',
  ]);
  writeLines('config', [
    'Host box',
    `HostName ${address}`,
    `Port ${port}`,
    `IdentityFile ${file('key')}`,
    'IdentitiesOnly yes',
    'IdentityAgent none',
    `UserKnownHostsFile ${file('known_hosts')}`,
    'GlobalKnownHostsFile /dev/null',
  ]);

  const liveLinks = () => links.filter((link) => link.exitCode === null && link.signalCode === null);
  /** Signals the sshd of every connection, and nothing that runs under it. */
  function signalLinks(signal) {
    for (const { pid } of liveLinks()) {
      const below = descendantsOf(pid).filter(({ name }) => name.startsWith('sshd'));
      for (const info of [pid, ...below.map((child) => child.pid)].flatMap(ownIfAlive)) signalOwn(info, signal);
    }
  }
  return {
    home,
    address,
    port,
    file,
    /** The spec's `ssh`. */
    ssh: { host: 'box', configFile: file('config') },
    /** What the ssh2 package connects with. */
    ssh2: { host: address, port, username: userInfo().username, privateKey: readFileSync(file('key')) },
    connections: () => links.length,
    cut: () => signalLinks('SIGKILL'),
    /** The links go silent: neither side is told. */
    freeze: () => signalLinks('SIGSTOP'),
    up: () => listen(port),
    async down() {
      const ended = liveLinks().map((link) => once(link, 'exit'));
      listener.close();
      signalLinks('SIGKILL');
      await Promise.all(ended);
    },
  };
}

function ownIfAlive(pid) {
  try {
    return [own(pid)];
  } catch {
    return [];
  }
}
