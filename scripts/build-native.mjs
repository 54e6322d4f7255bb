import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, renameSync } from 'node:fs';
import { basename, isAbsolute, join } from 'node:path';

import { root, run } from './run.mjs';

/** Builds the addon and its executables into native/. */
export function buildNative() {
  if (spawnSync('cargo', ['--version']).error) {
    console.error('Building ptyvisor from source needs Rust, and cargo is not on PATH. See https://rustup.rs');
    process.exit(1);
  }
  mkdirSync(join(root, 'native'), { recursive: true });
  cargo(['build', '--release', '--package', 'ptyvisor']);
  if (process.platform === 'win32') return;
  // Linked statically, a keeper starts sooner and takes half the memory.
  const linking = hasStaticLibc() ? ['--', '-C', 'target-feature=+crt-static', '-C', 'relocation-model=static'] : [];
  cargo(['rustc', '--profile', 'keeper', '--package', 'ptyvisor-keeper', '--bin', 'ptyvisor-keeper', ...linking]);
}

function cargo([command, ...args]) {
  const options = { stdio: ['ignore', 'pipe', 'inherit'], maxBuffer: Infinity };
  const output = run('cargo', [command, '--message-format=json-render-diagnostics', ...args], options);
  for (const { target, executable, filenames } of output
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))) {
    if (executable) install(executable, basename(executable));
    else if (target?.name === 'ptyvisor')
      install(
        filenames.find((file) => /\.(so|dylib|dll)$/.test(file)),
        'ptyvisor.node',
      );
  }
}

// By renaming, because overwriting a file in use crashes the process that has it loaded.
function install(file, name) {
  const destination = join(root, 'native', name);
  copyFileSync(file, `${destination}.new`);
  renameSync(`${destination}.new`, destination);
}

function hasStaticLibc() {
  return (
    process.platform === 'linux' && isAbsolute(spawnSync('cc', ['-print-file-name=libc.a']).stdout?.toString() ?? '')
  );
}
