// What each folder of prebuilds/ holds, and how zig is to make it.
const { sourcesOf } = require('../../native/sources');
const windows = require('../windows/compile');

const CPUS = { x64: 'x86_64', arm64: 'aarch64' };

const NO_UNWINDING = ['-fno-unwind-tables', '-fno-asynchronous-unwind-tables'];
// Runtimes without libuv never call it, and must not have to resolve it.
const LINUX_ADDON = ['-Wl,--gc-sections', '-Wl,-z,lazy'];
// codesign adds a load command, and overwrites the code if the header has no room for it.
const DARWIN = ['-Wl,-dead_strip', '-Wl,-headerpad,0x1000'];

// A static keeper carries its own C library. It has one thread, and no stderr to which an abort could be explained.
// Its code keeps to ordered sets and maps, since hash tables would add three pages.
const SMALLEST = [
  '-flto',
  // zig reads a plain -Oz as -Os.
  '-Xclang',
  '-Oz',
  '-fomit-frame-pointer',
  '-fno-threadsafe-statics',
  '-D_LIBCPP_VERBOSE_ABORT(...)=__builtin_abort()',
  '-DLIBCXXABI_BAREMETAL',
];

/** Each run of prebuildify makes one addon, and perhaps the keeper. Under their names are their linker flags. */
const RUNS = {
  linux: [
    { system: 'linux-gnu.2.17', libc: 'glibc', addon: LINUX_ADDON },
    // Static musl starts fastest, and runs whatever the system's C library is.
    { system: 'linux-musl', libc: 'musl', addon: LINUX_ADDON, keeper: ['-static', '-Wl,--gc-sections'] },
  ],
  darwin: [
    {
      system: 'macos.11.0',
      // Its own name would otherwise be the path where it was built.
      addon: [...DARWIN, '-Wl,-install_name,spawn-in-job.node', '-undefined', 'dynamic_lookup'],
      keeper: DARWIN,
    },
  ],
  win32: [{ system: 'windows-gnu', addon: ['-lntdll'], keeper: ['-lntdll'] }],
};

/** For our code and the C++ library alike. The keeper's time goes to the kernel, and it is mapped for each job. */
function codeFlags(binary, platform) {
  // Windows walks the stack for its own exceptions, so there the tables stay.
  if (platform === 'win32') return ['-Os'];
  if (binary === 'addon') return [...NO_UNWINDING, '-O2', '-fPIC'];
  return [...NO_UNWINDING, '-Os', ...(platform === 'linux' ? SMALLEST : [])];
}

function ownFlags(platform) {
  // Apple deprecates vfork, and has made it a plain fork, which serves the keeper as well.
  if (platform === 'darwin') return ['-Wno-deprecated-declarations'];
  return platform === 'win32' ? windows.compileFlags() : [];
}

function runsOf(platform, arch) {
  return RUNS[platform].map(({ system, libc, ...linkFlags }) => ({
    platform,
    arch,
    libc,
    target: `${CPUS[arch]}-${system}`,
    binaries: Object.keys(linkFlags).map((binary) => ({
      binary,
      sources: platform === 'win32' ? windows.sources(binary) : sourcesOf(binary, platform),
      codeFlags: codeFlags(binary, platform),
      ownFlags: ownFlags(platform),
      linkFlags: linkFlags[binary],
    })),
  }));
}

const FOLDERS = Object.keys(RUNS).flatMap((platform) =>
  Object.keys(CPUS).map((arch) => `${platform}-${arch}`),
);

module.exports = { FOLDERS, runsOf };
