// The Linux and macOS binaries.
const fs = require('node:fs');
const path = require('node:path');
const { sourcesOf } = require('../../native/sources');
const { ROOT, build } = require('./zig');

const CPUS = { x64: 'x86_64', arm64: 'aarch64' };

// Node's own headers, since node-api-headers has no uv.h. Node-API and libuv 1.x both keep their ABI.
const INCLUDES = [
  path.join(process.execPath, '..', '..', 'include', 'node'),
  path.dirname(require.resolve('node-addon-api')),
];

const COMPILE_FLAGS = {
  // Its time goes to the kernel, and every page of it is mapped for each job.
  keeper: ['-Os'],
  addon: [
    '-fPIC',
    '-DNAPI_VERSION=8',
    '-DNAPI_DISABLE_CPP_EXCEPTIONS',
    '-DNODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS',
    ...INCLUDES.flatMap((folder) => ['-isystem', folder]),
  ],
};

// Runtimes without libuv never call it, and must not have to resolve it.
const LINUX_ADDON = ['-shared', '-Wl,--gc-sections', '-Wl,-z,lazy'];
// Its own name would otherwise be the path where it was built.
const DARWIN_ADDON = [
  '-shared',
  '-Wl,-install_name,spawn-in-job.node',
  '-Wl,-dead_strip',
  '-undefined',
  'dynamic_lookup',
];

/** Each file of a folder: what it is, the end of zig's name for its system, and how it is linked. */
const FILES = {
  linux: {
    // Static musl starts fastest, and runs whatever the system's C library is.
    'job-keeper': ['keeper', 'linux-musl', ['-static', '-Wl,--gc-sections']],
    'spawn-in-job.glibc.node': ['addon', 'linux-gnu.2.17', LINUX_ADDON],
    'spawn-in-job.musl.node': ['addon', 'linux-musl', LINUX_ADDON],
  },
  darwin: {
    'job-keeper': ['keeper', 'macos.11.0', ['-Wl,-dead_strip']],
    'spawn-in-job.node': ['addon', 'macos.11.0', DARWIN_ADDON],
  },
};

async function buildPosix(platform, arch) {
  const folder = path.join(ROOT, 'prebuilds', `${platform}-${arch}`);
  fs.rmSync(folder, { recursive: true, force: true });
  fs.mkdirSync(folder, { recursive: true });
  for (const [name, [binary, system, linkFlags]] of Object.entries(FILES[platform])) {
    const output = path.join(folder, name);
    const sources = sourcesOf(binary, platform);
    const target = `${CPUS[arch]}-${system}`;
    // Apple deprecates vfork, and has made it a plain fork, which serves the keeper as well.
    const quiet = platform === 'darwin' ? ['-Wno-deprecated-declarations'] : [];
    await build({ target, sources, compileFlags: [...COMPILE_FLAGS[binary], ...quiet], linkFlags, output });
    fs.chmodSync(output, 0o755);
  }
}

module.exports = { buildPosix };
