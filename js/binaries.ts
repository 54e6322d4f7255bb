// Where the addon and its executables are, and what to do when they are not there.

import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const ADDON = 'ptyvisor.node';
const ASAR = /\.asar(?=[\\/])/;

/** Unlike `require`, bundlers leave it alone. */
const load = createRequire(__filename);

/** The name of this system's prebuilt package, without `ptyvisor-`. */
export function currentPlatform(): string {
  const { platform, arch } = process;
  if (platform === 'win32') return `win32-${arch}-msvc`;
  if (platform !== 'linux') return `${platform}-${arch}`;
  // What is loaded, not what is installed: a system may have both C libraries.
  return `linux-${arch}-${readFileSync('/proc/self/maps', 'latin1').includes('/ld-musl-') ? 'musl' : 'gnu'}`;
}

/** The folder that holds the addon and its executables: a build of the package's own, or else the prebuilt one. */
export function findBinaries(): string {
  const ownBuild = join(__dirname, '..', 'native');
  return outsideArchive(existsSync(join(ownBuild, ADDON)) ? ownBuild : findPrebuilt());
}

export function loadAddon(binaries: string): unknown {
  const file = join(binaries, ADDON);
  try {
    return load(file);
  } catch (cause) {
    const advice = `Reinstall ptyvisor on the system that is to run it (${currentPlatform()}).`;
    throw noBinaries(`Cannot load ${file}. ${advice} The system said: ${(cause as Error).message}`, cause);
  }
}

function findPrebuilt(): string {
  const manifest = join(__dirname, '..', 'package.json');
  const own = existsSync(manifest) ? load(manifest) : {};
  if (own.name !== 'ptyvisor') {
    throw noBinaries(`ptyvisor has been bundled into ${__filename}. Tell the bundler that "ptyvisor" is external.`);
  }
  const name = `ptyvisor-${currentPlatform()}`;
  if (!own.optionalDependencies) {
    throw noBinaries(`This copy of ptyvisor has no native/${ADDON}. In a checkout, run "npm run build". In an app, \
install it with scripts allowed, and have your packager ship all of its native folder.`);
  }
  if (!(name in own.optionalDependencies)) {
    throw noBinaries(`ptyvisor has no prebuilt package for ${currentPlatform()}.`);
  }

  const install = `Run "npm install ${name}@${own.version}"`;
  let found: string;
  try {
    found = load.resolve(`${name}/${ADDON}`);
  } catch (cause) {
    throw noBinaries(`ptyvisor's optional dependency ${name} is missing or incomplete. ${install}.`, cause);
  }
  const { version } = load(`${name}/package.json`);
  if (version !== own.version) throw noBinaries(`ptyvisor ${own.version} cannot use ${name} ${version}. ${install}.`);
  return dirname(found);
}

/** Electron reads from inside an archive, but the system cannot run a file that is there. */
function outsideArchive(folder: string): string {
  if (!process.versions.electron || !ASAR.test(folder)) return folder;
  const unpacked = folder.replace(ASAR, '.asar.unpacked');
  if (existsSync(join(unpacked, ADDON))) return unpacked;
  throw noBinaries(`ptyvisor cannot run its executables from inside an archive, ${folder}. Unpack \
"**/node_modules/ptyvisor*/**": that is "asarUnpack" in electron-builder, and "packagerConfig.asar.unpack" in Forge.`);
}

function noBinaries(message: string, cause?: unknown): Error {
  return Object.assign(new Error(message, cause === undefined ? {} : { cause }), { code: 'ERR_NO_BINARIES' });
}
