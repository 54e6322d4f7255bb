// The program that the smoke test runs: `node program.cjs ROLE ...`. Node is the one program that every system has.
const { spawn } = require('node:child_process');
const fs = require('node:fs');
const tty = require('node:tty');

const [role, ...args] = process.argv.slice(2);

// Wine gives a process on a pseudoconsole no standard handles, so there it opens the console itself.
const byHand = process.env.PTYVISOR_TEST_WINE && !['copy', 'flood', 'detach', 'orphan'].includes(role);
const input = () => (byHand ? new tty.ReadStream(fs.openSync('\\\\.\\CONIN$', 'r+')) : process.stdin);
const output = byHand ? new tty.WriteStream(fs.openSync('\\\\.\\CONOUT$', 'r+')) : process.stdout;
const say = (text) => output.write(`${text}\n`);
const stay = () => setInterval(() => {}, 1000);
const size = () => `${output.columns}x${output.rows}`;

const roles = {
  exit(code) {
    say(`terminal:${output.isTTY} size:${size()} héllo`);
    process.exitCode = Number(code);
  },
  count(lines) {
    for (let line = 1; line <= lines; line++) say(`<${line}>`);
  },
  echo() {
    input().on('data', (line) => say(`got:${String(line).trim()}:`));
    say('ready');
  },
  size() {
    // On Windows, Node hears of a resize only while it reads keys.
    input().setRawMode(true).resume();
    output.on('resize', () => say(`size:${size()}:`));
    say('ready');
  },
  copy(length) {
    let left = Number(length);
    const copy = (bytes) => {
      output.write(bytes);
      if ((left -= bytes.length) === 0) process.stdin.destroy();
    };
    process.stdin.on('data', copy);
  },
  report(...args) {
    fs.writeFileSync(process.env.REPORT, JSON.stringify({ args, cwd: process.cwd(), env: { ...process.env } }));
  },
  interrupt() {
    process.on('SIGINT', () => process.exit(9));
    stay();
    say('ready');
  },
  save(file) {
    const save = () => {
      fs.writeFileSync(file, 'saved');
      process.exit(0);
    };
    process.on('SIGTERM', save).on('SIGHUP', save);
    stay();
    say('ready');
  },
  stubborn() {
    process.on('SIGTERM', () => {}).on('SIGHUP', () => {});
    stay();
    say('ready');
  },
  flood() {
    const more = () => output.write('flood '.repeat(1000), () => setImmediate(more));
    more();
  },
  /** Leaves behind a process that has no terminal and no parent, and which ends when `port` hangs up. */
  abandon(port) {
    spawn(process.execPath, [__filename, 'detach', port], { detached: true, stdio: 'ignore' }).unref();
    input().on('data', () => process.exit(0));
  },
  detach(port) {
    spawn(process.execPath, [__filename, 'orphan', port], { detached: true, stdio: 'ignore' }).unref();
  },
  orphan(port) {
    const socket = require('node:net').connect(Number(port), '127.0.0.1');
    socket.on('error', () => {}).pipe(socket);
  },
};

roles[role](...args);
