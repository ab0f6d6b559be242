// Compiles and links C++ with the zig on PATH.
const { execFile } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { promisify } = require('node:util');
const { unify } = require('../unify');

const ROOT = path.join(__dirname, '..', '..');

const CODE = [
  '-O2',
  '-s',
  '-fvisibility=hidden',
  '-ffunction-sections',
  '-fdata-sections',
  '-fno-exceptions',
  '-fno-rtti',
  '-fno-unwind-tables',
  '-fno-asynchronous-unwind-tables',
];
const OURS = ['-std=c++17', '-Wall', '-Wextra', '-Werror'];

// What our code needs of the C++ library. zig's own build of it takes a minute for each target, and adds 250 KB of
// exception support to each file. If a symbol is missing, add the source that defines it.
const LIBRARY_SOURCES = [
  ...['hash', 'new', 'new_handler', 'new_helpers', 'string', 'verbose_abort'].map(
    (name) => `libcxx/src/${name}.cpp`,
  ),
  ...['abort_message', 'cxa_guard', 'cxa_virtual'].map((name) => `libcxxabi/src/${name}.cpp`),
];
const LIBRARY = [
  '-std=c++23',
  '-w',
  '-DNDEBUG',
  '-fvisibility-global-new-delete=force-hidden',
  '-D_LIBCPP_BUILDING_LIBRARY',
  '-D_LIBCXXABI_DISABLE_VISIBILITY_ANNOTATIONS',
];

async function zig(...args) {
  return (await promisify(execFile)('zig', args, { cwd: ROOT })).stdout;
}

/** Builds `output`. Paths are from the package's root; zig's cache skips what has not changed. */
async function build({ target, sources, compileFlags, linkFlags, output }) {
  const [, zigLibrary] = (await zig('env')).match(/lib_dir = "(.*)"/);
  const libraryFlags = [...LIBRARY, '-I', path.join(zigLibrary, 'libcxx', 'src')];
  const librarySources = LIBRARY_SOURCES.map((source) => path.join(zigLibrary, source));
  const units = [
    [unify(`${target}-${path.basename(output)}`, sources), ...OURS],
    [unify(`${target}-library`, librarySources), ...libraryFlags],
  ];
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'spawn-in-job-'));
  try {
    const objects = units.map((_, index) => path.join(scratch, `${index}.o`));
    const compile = (unit, index) =>
      zig('c++', '-target', target, ...CODE, ...compileFlags, '-c', ...unit, '-o', objects[index]);
    await Promise.all(units.map(compile));
    await zig('cc', '-target', target, '-O2', '-s', ...linkFlags, ...objects, '-o', output);
  } finally {
    fs.rmSync(scratch, { recursive: true });
  }
}

module.exports = { ROOT, build };
