// Builds the macOS addon and keeper for Linux, on the shim in test/darwin/shim, and the shim's tracer.
const { execFile } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { promisify } = require('node:util');
const { sourcesOf } = require('../../native/sources');
const { unify } = require('../unify');

const ROOT = path.join(__dirname, '..', '..');
const SHIM = 'test/darwin/shim';
const OUT = '.cache/darwin';

const FLAGS = ['-std=c++17', '-O1', '-Wall', '-Wextra', '-Werror', '-fPIC', '-fvisibility=hidden'];
const ADDON_FLAGS = [
  '-DNAPI_VERSION=8',
  '-DNAPI_DISABLE_CPP_EXCEPTIONS',
  '-DNODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS',
  `-isystem${path.join(process.execPath, '..', '..', 'include', 'node')}`,
  `-isystem${path.dirname(require.resolve('node-addon-api'))}`,
];

/** The files of the shim that replace calls of Linux's own. */
const WRAPPERS = ['wrapped', 'terminal', 'signals'];

const inShim = (...names) => names.map((name) => `${SHIM}/${name}.cc`);
const READING_PROC = ['local_socket', 'proc_file', 'proc_text', 'socket_text'].map(
  (name) => `native/linux/${name}.cc`,
);
const cxx = (...args) => promisify(execFile)(process.env.CXX ?? 'c++', args, { cwd: ROOT });

async function compile(name, sources, flags = []) {
  const object = `${OUT}/${name}.o`;
  await cxx(
    ...FLAGS,
    // Fortified calls have other names, and would pass the shim by.
    '-U_FORTIFY_SOURCE',
    ...flags,
    `-isystem${SHIM}/include`,
    '-c',
    unify(`shim-${name}`, sources),
    '-o',
    object,
  );
  return object;
}

async function build() {
  fs.mkdirSync(path.join(ROOT, OUT), { recursive: true });
  const [addon, keeper, calls, records, tracer] = await Promise.all([
    compile('addon', sourcesOf('addon', 'darwin'), ADDON_FLAGS),
    compile('keeper', sourcesOf('keeper', 'darwin')),
    compile('calls', inShim('sysctl', 'libproc', 'kqueue', ...WRAPPERS)),
    compile('records', [...inShim('records'), ...READING_PROC]),
    compile('tracer', [...inShim('tracer'), 'native/posix/directory.cc']),
  ]);
  const wrapped = inShim(...WRAPPERS).flatMap((file) =>
    fs.readFileSync(path.join(ROOT, file), 'utf8').match(/(?<=__wrap_)[a-z_]+/g),
  );
  const shim = [calls, records, ...wrapped.map((name) => `-Wl,--wrap=${name}`)];
  await Promise.all([
    cxx('-shared', addon, ...shim, '-o', `${OUT}/spawn-in-job.node`),
    cxx('-static', keeper, ...shim, '-o', `${OUT}/job-keeper`),
    cxx(tracer, records, '-o', `${OUT}/xnu`),
  ]);
}

build().catch((error) => {
  console.error(error.stderr ?? error);
  process.exitCode = 1;
});
