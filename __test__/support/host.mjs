// A host is a program that uses ptyvisor, run as a child so that a test can watch it crash, quit or be killed.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { root } from './files.mjs';
import { descendantsOf, own, signalOwn } from './processes.mjs';
import { inTime, Watch } from './waiting.mjs';

function killTree(pid) {
  for (const member of [pid, ...descendantsOf(pid).map((info) => info.pid)].reverse()) {
    try {
      signalOwn(own(member));
    } catch {
      // It has ended since the list was made.
    }
  }
}

/**
 * Runs a program, and kills it with its descendants if it outlives the test. `env` is laid over this process's.
 * `output(regexp)` waits for a match on stdout, `exit()` for the end, and `report()` for a clean exit; it resolves with
 * the last line of stdout, parsed as JSON.
 */
export function startProgram(t, command, args, { env, ...options } = {}) {
  // With NODE_TEST_CONTEXT, a Node child would take itself for a part of this test run.
  const child = spawn(command, args, { ...options, env: { ...process.env, NODE_TEST_CONTEXT: undefined, ...env } });
  const watch = new Watch();
  const closed = once(child, 'close');
  const transcript = () => `\nstdout: ${program.stdout.slice(-2000)}\nstderr: ${program.stderr.slice(-4000)}`;
  const program = {
    child,
    stdout: '',
    stderr: '',
    output: (pattern) =>
      watch.when(
        () => pattern.exec(program.stdout),
        () => `${pattern}${transcript()}`,
      ),
    async exit() {
      const [code, signal] = await inTime(closed, () => `the exit of ${command}${transcript()}`);
      return { code, signal };
    },
    async report() {
      const { code, signal } = await program.exit();
      if (code !== 0) throw new Error(`${command} ended with ${signal ?? code}${transcript()}`);
      return JSON.parse(program.stdout.trimEnd().split('\n').at(-1));
    },
  };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      program[name] += text;
      watch.changed();
    });
  }
  t.after(() => {
    if (child.pid && child.exitCode === null && child.signalCode === null) killTree(child.pid);
  });
  return program;
}

/** Node's arguments for running `main`, as `startHost` describes. Run them in the package's folder. */
export function hostArgs(main, input = null) {
  const source = `
    const result = await (${main})({ ...(await import('ptyvisor')), ...${JSON.stringify(input)} });
    if (result !== undefined) console.log(JSON.stringify(result));`;
  return ['--expose-gc', '--input-type=module', '--eval', source];
}

/**
 * Runs the function `main` in a new Node process, as `startProgram` does. Only its text crosses, so it can use no
 * variable from around it: it is called with ptyvisor's exports and the fields of `input`, and what it returns is the
 * `report()`. `via` is a command to put before Node's, such as `['prlimit', '--nofile=64']`.
 */
export function startHost(t, main, { input, via = [], ...options } = {}) {
  const [command, ...args] = [...via, process.execPath, ...hostArgs(main, input)];
  return startProgram(t, command, args, { cwd: root, ...options });
}
