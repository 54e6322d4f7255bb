// The kernel's limit: a bare reader in Rust, with no JavaScript in the path. It keeps its own time.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';

const CRATE = join(import.meta.dirname, '../native/');

export function buildNative() {
  execFileSync('cargo', ['build', '--quiet', '--release', '--target-dir', 'target'], { cwd: CRATE, stdio: 'inherit' });
}

function milliseconds(job, numbers, { command, args }) {
  const output = execFileSync(`${CRATE}target/release/native-reader`, [job, ...numbers.map(String), command, ...args]);
  return String(output).trim().split('\n').map(Number);
}

export const nativeFloodMs = ({ program, bytes }, sessions) => milliseconds('flood', [sessions, bytes], program)[0];
export const nativeEchoesMs = (program, keys, pauseMs) => milliseconds('echo', [keys, pauseMs], program);
