import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, test } from 'node:test';
import { gone, needs, startHost, tempDir, which } from '../support/index.mjs';
import { remoteSuite, setUp, written } from './support/places.mjs';

const POSIX = `export FROM_PROFILE='é "x"\nTWO=lines' PATH="$HOME/bin:$PATH"; unset REMOVED`;
/** For each shell a file that only a login reads, or only an interactive shell, and how it sets the variables. */
const PROFILES = {
  bash: ['.bash_profile', POSIX],
  dash: ['.profile', POSIX],
  zsh: ['.zshrc', POSIX],
  fish: ['.config/fish/config.fish', `set -x FROM_PROFILE 'é "x"\nTWO=lines'; set -x PATH ~/bin $PATH; set -e REMOVED`],
};

/** Runs `main` in a host whose user has this shell, and a home with these files. */
function startUser(t, shell, files, main, { env, input } = {}) {
  const HOME = tempDir();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(HOME, name)), { recursive: true });
    writeFileSync(join(HOME, name), content, { mode: 0o755 });
  }
  // With this folder there, fish does not start indexing the manual.
  mkdirSync(join(HOME, '.local/share/fish/generated_completions'), { recursive: true });
  const elsewhere = { ZDOTDIR: undefined, XDG_CONFIG_HOME: undefined, XDG_DATA_HOME: undefined };
  return { HOME, host: startHost(t, main, { input, env: { HOME, SHELL: which(shell), ...elsewhere, ...env } }) };
}

const failure = ({ Supervisor }) =>
  new Supervisor()
    .open('a', { command: 'true', baseEnv: 'login' })
    .ended()
    .catch(({ code, message }) => ({ code, message }));

describe("baseEnv: 'login'", { concurrency: 3, ...needs(...Object.keys(PROFILES)) }, () => {
  test('fails clearly when the profile hangs, and ends that shell', async (t) => {
    const profile = 'echo $$ >~/pid; echo waiting for the network; sleep 600';
    const { HOME, host } = startUser(t, 'bash', { '.bash_profile': profile }, failure);
    const { code, message } = await host.report();
    assert.equal(code, 'ETIMEDOUT');
    assert.match(message, /bash .* 10 s[^]*waiting for the network/);
    await gone(Number(await written(join(HOME, 'pid'))));
  });

  for (const [shell, [file, setting]] of Object.entries(PROFILES)) {
    test(`has the variables and the PATH of ${shell}, which is asked once, though it prints and reads`, async (t) => {
      const files = {
        [file]: `echo NOISE=1; cat; printf 'no newline' >&2; echo asked >>~/count\n${setting}\n`,
        'bin/agent': '#!/bin/sh\nprintf "%s|" "$FROM_PROFILE" "$REMOVED" "$NOISE" "$LATE" "$OWN" "$TERM"',
      };
      const main = async ({ Supervisor }) => {
        const supervisor = new Supervisor();
        async function run(id) {
          let text = '';
          const session = supervisor.open(id, { command: 'agent', baseEnv: 'login', raw: true, env: { OWN: id } });
          await session.on('pty-data', ({ data }) => (text += data)).ended();
          return text;
        }
        const together = await Promise.all(['a', 'b'].map(run));
        process.env.LATE = 'late';
        return [...together, await run('c')];
      };
      const { HOME, host } = startUser(t, shell, files, main, { env: { REMOVED: 'host' } });
      const expected = ['|a', '|b', 'late|c'].map((rest) => `é "x"\nTWO=lines|||${rest}|xterm-256color|`);
      assert.deepEqual(await host.report(), expected);
      assert.equal(readFileSync(join(HOME, 'count'), 'utf8'), 'asked\n');
    });
  }

  test('has the variables of a profile that ends in `exec zsh`', async (t) => {
    const main = async ({ Supervisor }) => {
      const spec = { command: 'sh', args: ['-c', 'exit "$CODE"'], baseEnv: 'login' };
      return (await new Supervisor().open('a', spec).ended()).exitCode;
    };
    const { host } = startUser(t, 'bash', { '.bash_profile': 'export CODE=7; exec zsh' }, main);
    assert.equal(await host.report(), 7);
  });

  test('fails clearly when the profile exits, and asks again at the next start', async (t) => {
    const profile = '[ -e ~/mended ] || { touch ~/mended; echo broken; exit 1; }';
    const main = async ({ Supervisor }) => {
      const session = new Supervisor().open('a', { command: 'true', baseEnv: 'login' });
      const { code, message } = await session.ended().catch((error) => error);
      await session.restart();
      return [code, message.includes('broken'), (await session.ended()).exitCode];
    };
    const { host } = startUser(t, 'bash', { '.bash_profile': profile }, main);
    assert.deepEqual(await host.report(), ['ERR_LOGIN_SHELL', true, 0]);
  });

  test('does not hold up a stop', async (t) => {
    const main = async ({ Supervisor }) => {
      const { existsSync } = await import('node:fs');
      const session = new Supervisor().open('a', { command: 'true', baseEnv: 'login' });
      const failed = session.started().catch(({ code }) => code);
      while (!existsSync(`${process.env.HOME}/pid`)) await new Promise((resolve) => setTimeout(resolve, 10));
      await session.stop();
      return [await failed, existsSync(`${process.env.HOME}/late`)];
    };
    const profile = 'echo $$ >~/pid; sleep 9; touch ~/late';
    const { HOME, host } = startUser(t, 'bash', { '.bash_profile': profile }, main);
    assert.deepEqual(await host.report(), ['ABORT_ERR', false]);
    await gone(Number(await written(join(HOME, 'pid'))));
  });

  for (const program of ['ssh', 'tmux']) {
    test(`finds ${program} on the PATH of the login shell`, remoteSuite(), async (t) => {
      const { where } = await setUp(t, program);
      const main = async ({ Supervisor, where }) => {
        const spec = { command: 'sh', args: ['-c', 'exit 4'], baseEnv: 'login', ...where };
        return (await new Supervisor().open('a', spec).ended()).exitCode;
      };
      const files = { '.bash_profile': `PATH='${process.env.PATH}'` };
      const { host } = startUser(t, 'bash', files, main, { env: { PATH: tempDir() }, input: { where } });
      assert.equal(await host.report(), 4);
    });
  }
});
