import { readdirSync, readFileSync } from 'node:fs';
import { createConnection } from 'node:net';
import { join } from 'node:path';
import { Supervisor } from 'ptyvisor';
import { gone, inTime, isAlive, own, processInfo, root, startProgram, tempDir, until } from '../support/index.mjs';

// These tests leave and come back, and shut their daemons down themselves.
delete process.env.PTYVISOR_DAEMON_IDLE_MS;

export const EXECUTABLE = join(root, 'native', 'ptyvisor');
export const ECHO = { command: 'cat', raw: true };
export const FLOOD = { command: 'yes', args: ['a line of a flood'], raw: true };
export const VERSION = 1;

/** Runs the command to its end. */
export async function runCommand(t, args, { input = '', ...options } = {}) {
  const program = startProgram(t, EXECUTABLE, args, options);
  program.child.stdin.on('error', () => {}).end(input);
  const { code } = await program.exit();
  return { code, stdout: program.stdout, stderr: program.stderr };
}

/** The `processInfo` of every daemon whose command line names this socket. */
export function daemonsAt(socket) {
  const names = (pid) => {
    try {
      const args = readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0');
      return args.includes('daemon') && args.includes(socket);
    } catch {
      return false;
    }
  };
  const pids = readdirSync('/proc').map(Number);
  return pids
    .filter((pid) => pid > 0 && names(pid))
    .map(processInfo)
    .filter((info) => info && isAlive(info));
}

/** A socket of the test's own. Whatever daemon listens there is shut down when the test ends. */
export function place(t, socket = join(tempDir(), 'daemon.sock')) {
  const command = (args, options) => runCommand(t, ['--socket', socket, ...args], options);
  t.after(async () => {
    const daemons = daemonsAt(socket);
    if (daemons.length > 0) await command(['shutdown']);
    await gone(...daemons);
  });
  return {
    socket,
    command,
    connect: () => inTime(Supervisor.connect({ socket }), 'the connection'),
    list: async () => JSON.parse((await command(['ls', '--json'])).stdout),

    /** Runs the daemon as a child of this process, so that the test may signal it. */
    async startChild(options) {
      const program = startProgram(t, EXECUTABLE, ['daemon', '--socket', socket], options);
      await until(() => isListening(socket), 'the daemon to listen');
      return { ...program, program, info: own(program.child.pid) };
    },
  };
}

function isListening(socket) {
  return new Promise((resolve) => {
    const probe = createConnection(socket).on('error', () => resolve(false));
    probe.on('connect', () => resolve(Boolean(probe.destroy())));
  });
}

export function greeting(version = VERSION) {
  const bytes = Buffer.from('ptyvisor....');
  bytes.writeUInt32LE(version, 8);
  return bytes;
}

export function frame(json, lengths = [Buffer.byteLength(json), 0]) {
  return Buffer.concat([Buffer.from(new Uint32Array(lengths).buffer), Buffer.from(json)]);
}

let marks = 0;

/** Resolves once a session that runs `ECHO` has sent a new line back. */
export function answers(session) {
  const line = `mark ${(marks += 1)}.`;
  const seen = session.waitFor(line, { timeoutMs: 60_000 });
  session.write(`${line}\r\n`);
  return seen;
}
