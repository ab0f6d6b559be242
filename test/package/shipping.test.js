// The package as applications ship it: bundled, archived, or copied by a tool that drops modes.
const fs = require('node:fs');
const path = require('node:path');
const { buildSync } = require('esbuild');
const { APP, INSTALLED, newFolder } = require('./support/packed');
const { CONTAINED, fallenBack, resultOf, writeProgram } = require('./support/program');

const OWN = `${process.platform}-${process.arch}`;
const PREBUILDS = path.join(INSTALLED, 'prebuilds');

function copyOf(source, destination = newFolder()) {
  fs.cpSync(source, destination, { recursive: true });
  return destination;
}

describe.each([
  ['cjs', 'require.cjs', ''],
  // esbuild leaves it to the user to give an ES bundle a `require` for Node's own modules.
  [
    'esm',
    'import.mjs',
    "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);",
  ],
])('an esbuild bundle in %s format', (format, name, banner) => {
  function bundle(folder, external = []) {
    const outfile = path.join(folder, 'out', 'bundle', name);
    const entryPoints = [writeProgram(APP, name)];
    const options = { bundle: true, platform: 'node', format, external, banner: { js: banner } };
    expect(buildSync({ entryPoints, outfile, ...options }).warnings).toEqual([]);
    return outfile;
  }

  test('works with the package left external', () => {
    expect(resultOf(bundle(APP, ['spawn-in-job']))).toEqual(CONTAINED);
  });

  test.each([
    ["this system's folder", path.join(PREBUILDS, OWN)],
    ['all of prebuilds', PREBUILDS],
  ])('works with SPAWN_IN_JOB_BINARIES naming a copy of %s', (_, source) => {
    const env = { SPAWN_IN_JOB_BINARIES: copyOf(source) };
    expect(resultOf(bundle(newFolder()), { env })).toEqual(CONTAINED);
  });

  test('falls back with neither, and names the remedy', () => {
    expect(resultOf(bundle(newFolder()))).toEqual(fallenBack(/bundled.*SPAWN_IN_JOB_BINARIES/));
  });
});

describe('SPAWN_IN_JOB_BINARIES', () => {
  const resultWith = (folder) => resultOf(writeProgram(APP), { env: { SPAWN_IN_JOB_BINARIES: folder } });

  test("passes over the addon for another system's C library", () => {
    const folder = copyOf(path.join(PREBUILDS, OWN));
    fs.renameSync(path.join(folder, 'spawn-in-job.musl.node'), path.join(folder, 'spawn-in-job.a.node'));
    expect(resultWith(folder)).toEqual(CONTAINED);
  });

  test('may name a folder whose keeper has lost its run bit', () => {
    const folder = copyOf(path.join(PREBUILDS, OWN));
    fs.chmodSync(path.join(folder, 'job-keeper'), 0o644);
    expect(resultWith(folder)).toEqual(CONTAINED);
  });

  test.each([
    ['is empty', () => newFolder(), /holds no spawn-in-job.node/],
    ['is missing', () => path.join(newFolder(), 'absent'), /ENOENT.*absent/],
    ['is for another system', () => path.join(PREBUILDS, 'darwin-arm64'), /invalid ELF header/],
  ])('leads to the fallback, with the reason, if the folder %s', (_, folder, because) => {
    expect(resultWith(folder())).toEqual(fallenBack(because));
  });

  test('leads to the fallback, with the reason, if the keeper was left behind', () => {
    const folder = copyOf(path.join(PREBUILDS, OWN));
    fs.rmSync(path.join(folder, 'job-keeper'));
    expect(resultWith(folder)).toEqual(fallenBack(/job-keeper\) cannot run.*ENOENT/));
  });
});

// A folder stands in for the archive. As in Electron, its binaries are listed, and of no use to the OS.
describe('a path inside app.asar', () => {
  function archive() {
    const asar = path.join(newFolder(), 'app.asar');
    const dependencies = ['node-gyp-build', 'spawn-in-job'];
    for (const name of dependencies) {
      copyOf(path.join(APP, 'node_modules', name), path.join(asar, 'node_modules', name));
    }
    const folder = path.join(asar, 'node_modules', 'spawn-in-job', 'prebuilds', OWN);
    for (const name of fs.readdirSync(folder)) fs.truncateSync(path.join(folder, name));
    return asar;
  }

  test('finds the binaries in app.asar.unpacked', () => {
    const asar = archive();
    copyOf(PREBUILDS, path.join(`${asar}.unpacked`, 'node_modules', 'spawn-in-job', 'prebuilds'));
    expect(resultOf(writeProgram(asar))).toEqual(CONTAINED);
  });

  test('falls back if they were not unpacked, and says where it looked', () => {
    expect(resultOf(writeProgram(archive()))).toEqual(fallenBack(/app\.asar\.unpacked/));
  });
});
