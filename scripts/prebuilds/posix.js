// Cross-builds the Linux and macOS binaries with the zig on PATH.
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { sourcesOf } = require('../../native/sources');

const ROOT = path.join(__dirname, '..', '..');
const CPUS = { x64: 'x86_64', arm64: 'aarch64' };

const COMMON = [
  ...['-std=c++17', '-O2', '-Wall', '-Wextra', '-Werror', '-s', '-fvisibility=hidden'],
  ...['-fno-exceptions', '-fno-rtti', '-ffunction-sections', '-fdata-sections'],
];

// Node's own headers, since node-api-headers has no uv.h. Node-API and libuv 1.x both keep their ABI.
const INCLUDES = [
  path.join(process.execPath, '..', '..', 'include', 'node'),
  path.dirname(require.resolve('node-addon-api')),
];

const ADDON = [
  ...['-shared', '-DNAPI_VERSION=8', '-DNAPI_DISABLE_CPP_EXCEPTIONS'],
  '-DNODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS',
  ...INCLUDES.flatMap((folder) => ['-isystem', folder]),
];

// Runtimes without libuv never call it, and must not have to resolve it.
const LINUX_ADDON = [...ADDON, '-Wl,-z,lazy'];

/** Each file of a folder: what it is, the end of zig's name for its system, and its flags. */
const FILES = {
  linux: {
    // Static musl starts fastest, and runs whatever the system's C library is.
    'job-keeper': ['keeper', 'linux-musl', ['-static']],
    'spawn-in-job.glibc.node': ['addon', 'linux-gnu.2.17', LINUX_ADDON],
    'spawn-in-job.musl.node': ['addon', 'linux-musl', LINUX_ADDON],
  },
  darwin: {
    'job-keeper': ['keeper', 'macos.11.0', []],
    'spawn-in-job.node': ['addon', 'macos.11.0', [...ADDON, '-undefined', 'dynamic_lookup']],
  },
};

function buildPosix(platform, arch) {
  const folder = path.join('prebuilds', `${platform}-${arch}`);
  fs.rmSync(path.join(ROOT, folder), { recursive: true, force: true });
  fs.mkdirSync(path.join(ROOT, folder), { recursive: true });
  for (const [name, [binary, system, flags]] of Object.entries(FILES[platform])) {
    const output = path.join(folder, name);
    const args = ['-target', `${CPUS[arch]}-${system}`, ...COMMON, ...flags, ...sourcesOf(binary, platform)];
    execFileSync('zig', ['c++', ...args, '-o', output], { cwd: ROOT, stdio: 'inherit' });
    fs.chmodSync(path.join(ROOT, output), 0o755);
  }
}

module.exports = { buildPosix };
