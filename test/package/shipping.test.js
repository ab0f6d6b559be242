// The package as applications ship it: bundled, archived, or copied by a tool that drops modes.
const fs = require('node:fs');
const path = require('node:path');
const { buildSync } = require('esbuild');
const { APP, INSTALLED, newFolder } = require('./support/packed');
const { CONTAINED, fallenBack, resultOf, writeProgram } = require('./support/program');
const { run } = require('./support/run');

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
    expect(resultOf(bundle(newFolder()))).toEqual(fallenBack(/bundled.*spawn-in-job embed.*useBinaries/));
  });
});

/** A program that first runs `preamble`: beside the install, and as a bundle that has none. */
function programs(preamble) {
  const installed = writeProgram(APP);
  fs.writeFileSync(installed, `${preamble};${fs.readFileSync(installed, 'utf8')}`);
  const bundled = path.join(newFolder(), 'bundle.cjs');
  buildSync({ entryPoints: [installed], outfile: bundled, bundle: true, platform: 'node' });
  return { installed, bundled };
}

function ownCopy(change) {
  const folder = copyOf(path.join(PREBUILDS, OWN));
  change((name) => path.join(folder, name));
  return folder;
}

describe.each([
  ['SPAWN_IN_JOB_BINARIES', '', 'SPAWN_IN_JOB_BINARIES'],
  // The front has looked for the binaries by the time of the call.
  [
    'useBinaries',
    "require('spawn-in-job/hooks'); require('spawn-in-job').useBinaries(process.env.COPY)",
    'COPY',
  ],
])('%s', (_, preamble, variable) => {
  let made;
  const resultWith = (folder, kind = 'bundled') =>
    resultOf((made ??= programs(preamble))[kind], { env: { [variable]: folder } });

  test("passes over the addon for another system's C library", () => {
    const folder = ownCopy((at) => fs.renameSync(at('spawn-in-job.musl.node'), at('spawn-in-job.a.node')));
    expect(resultWith(folder)).toEqual(CONTAINED);
  });

  test('may name a folder whose keeper has lost its run bit', () => {
    expect(resultWith(ownCopy((at) => fs.chmodSync(at('job-keeper'), 0o644)))).toEqual(CONTAINED);
  });

  test("comes before an install's own binaries", () => {
    const folder = ownCopy((at) => fs.writeFileSync(at('job-keeper'), '#!/bin/sh\n'));
    expect(resultWith(folder, 'installed')).toEqual(fallenBack(new RegExp(path.basename(folder))));
  });

  /** An addon that loads, and lacks a call of this release. */
  const older = (at) => {
    const addon = at('spawn-in-job.glibc.node');
    const bytes = fs.readFileSync(addon, 'latin1').replaceAll('unreadBytes\0', 'unreadByteS\0');
    fs.writeFileSync(addon, bytes, 'latin1');
  };

  test.each([
    ['is empty', () => newFolder(), /holds no spawn-in-job.node/],
    ['is missing', () => path.join(newFolder(), 'absent'), /ENOENT.*absent/],
    ['is for another system', () => path.join(PREBUILDS, 'darwin-arm64'), /invalid ELF header/],
    ['is of an older release', () => ownCopy(older), /belongs to another release/],
    ['has no keeper', () => ownCopy((at) => fs.rmSync(at('job-keeper'))), /job-keeper\) cannot run.*ENOENT/],
  ])(
    'with a folder that %s, an install uses its own, and a bundle says why it falls back',
    (_, make, why) => {
      const folder = make();
      expect([resultWith(folder, 'installed'), resultWith(folder)]).toEqual([CONTAINED, fallenBack(why)]);
    },
  );
});

test('useBinaries reaches no command, and refuses what is no path or comes too late', () => {
  async function main({ execInJob, useBinaries }, folder) {
    const codeOf = (value) =>
      Promise.resolve(value)
        .then(useBinaries)
        .then(
          () => 'accepted',
          ({ code }) => code,
        );
    const early = [await codeOf(undefined), await codeOf(''), await codeOf(folder)];
    const { stdout } = await execInJob('sh', ['-c', 'env | grep -cF "$0"; readlink /proc/$PPID/exe', folder]);
    console.log(JSON.stringify([...early, stdout, await codeOf(folder), await codeOf('/')]));
  }
  const folder = copyOf(path.join(PREBUILDS, OWN));
  const source = `(${main})(require('spawn-in-job'), process.argv[1])`;
  expect(JSON.parse(run(process.execPath, ['-e', source, folder], { cwd: APP }).stdout)).toEqual([
    'ERR_INVALID_ARG_VALUE',
    'ERR_INVALID_ARG_VALUE',
    'accepted',
    `0\n${folder}/job-keeper\n`,
    'accepted',
    'ERR_BINARIES_SETTLED',
  ]);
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
