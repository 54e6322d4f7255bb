// Packs what a release publishes, from a package that is already built. It publishes nothing.
//
//   node scripts/pack-release.mjs main FOLDER                  the JavaScript, which depends on every platform
//   node scripts/pack-release.mjs prebuilt FOLDER [PLATFORM]   native/, as this system's package or the one named

import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

import { currentPlatform } from '../dist/binaries.js';
import { root, run } from './run.mjs';

const PLATFORMS = Object.fromEntries(
  ['x64', 'arm64'].flatMap((cpu) => [
    [`linux-${cpu}-gnu`, { os: ['linux'], cpu: [cpu], libc: ['glibc'] }],
    [`linux-${cpu}-musl`, { os: ['linux'], cpu: [cpu], libc: ['musl'] }],
    [`darwin-${cpu}`, { os: ['darwin'], cpu: [cpu] }],
    [`win32-${cpu}-msvc`, { os: ['win32'], cpu: [cpu] }],
  ]),
);

const own = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
// npm accepts a package's provenance only if the package names the repository that built it.
const { GITHUB_REPOSITORY } = process.env;
const repository = GITHUB_REPOSITORY && { type: 'git', url: `git+https://github.com/${GITHUB_REPOSITORY}.git` };

function copy(names, folder) {
  for (const name of names) cpSync(join(root, name), join(folder, name), { recursive: true });
}

/** The checkout's own manifest names no platform package: an install would look for a version not yet published. */
function stageMain(folder) {
  const files = own.files.filter((name) => name !== 'native');
  copy([...files, 'LICENSE', ...['README.md'].filter((name) => existsSync(join(root, name)))], folder);
  const optionalDependencies = Object.fromEntries(
    Object.keys(PLATFORMS).map((name) => [`${own.name}-${name}`, own.version]),
  );
  const unwanted = { scripts: undefined, devDependencies: undefined, allowScripts: undefined };
  return { ...own, ...unwanted, files, optionalDependencies };
}

function stagePrebuilt(folder, platform = currentPlatform()) {
  if (!Object.hasOwn(PLATFORMS, platform)) throw new Error(`${platform} is not one of ${Object.keys(PLATFORMS)}`);
  cpSync(join(root, 'native'), folder, { recursive: true });
  copy(['LICENSE'], folder);
  const { name, version, license, engines } = own;
  const description = `The addon and executables of ${name} for ${platform}`;
  const identity = { name: `${name}-${platform}`, version, description, license, engines };
  return { ...identity, ...PLATFORMS[platform], main: 'ptyvisor.node', preferUnplugged: true };
}

const [kind, destination, platform] = process.argv.slice(2);
const stage = { main: stageMain, prebuilt: stagePrebuilt }[kind];
if (!stage || !destination) throw new Error('Usage: pack-release.mjs main|prebuilt FOLDER [PLATFORM]');

const folder = mkdtempSync(join(tmpdir(), 'ptyvisor-pack-'));
process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
writeFileSync(join(folder, 'package.json'), JSON.stringify({ ...stage(folder, platform), repository }, null, 2));
mkdirSync(destination, { recursive: true });
// By a variable, because on Windows npm needs a shell, which would split the path.
const env = { ...process.env, npm_config_pack_destination: resolve(destination) };
run('npm', ['pack', '--silent'], { cwd: folder, env, shell: process.platform === 'win32' });
