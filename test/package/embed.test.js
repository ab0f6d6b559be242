// `spawn-in-job embed`, and the folder to which a program unpacks what it has embedded.
const { execFile, spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { promisify } = require('node:util');
const { buildSync } = require('esbuild');
const { linuxGives } = require('../support/namespaces');
const { testIf } = require('../support/platform');
const { COMMAND, embed } = require('./support/embed');
const { APP, INSTALLED, newFolder } = require('./support/packed');
const { run } = require('./support/run');

const OWN = `${process.platform}-${process.arch}`;
const VERSIONS = `spawn-in-job-${process.getuid()}`;
const NOBODY = 65534;
const UNSHARE = ['unshare', '-rm'];
const CAN_MOUNT = linuxGives('a private mount namespace', [...UNSHARE, 'true']);

/** Prints the folder that a job's keeper runs from, or why there is none. */
async function main({ capabilities, execInJob }) {
  const keeper = () => execInJob('sh', ['-c', 'dirname "$(readlink /proc/$PPID/exe)"']);
  console.log(capabilities().degradedBecause ?? (await keeper()).stdout);
}

let binaries;
let bundle;
beforeAll(() => {
  binaries = embed('--target', OWN);
  bundle = path.join(newFolder(), 'bundle.cjs');
  const stdin = { contents: `(${main})(require('spawn-in-job'))`, resolveDir: APP };
  buildSync({ stdin, outfile: bundle, bundle: true, platform: 'node' });
});

/** A user's folders. With `mounts`, a script, the program starts in a mount namespace of its own. */
function newUser() {
  const env = { HOME: newFolder(), TMPDIR: newFolder(), XDG_CACHE_HOME: '', XDG_RUNTIME_DIR: '' };
  const start = ({ module = binaries, mounts, more } = {}) => {
    const wrapper = mounts ? [...UNSHARE, 'sh', '-ec', `${mounts}; exec "$@"`, 'sh'] : [];
    const [file, ...args] = [...wrapper, process.execPath, '--require', module, bundle];
    return run(file, args, { env: { ...env, ...more } }).stdout.trim();
  };
  return {
    env,
    start,
    cache: path.join(env.HOME, '.cache'),
    versions: path.join(env.HOME, '.cache', VERSIONS),
  };
}

function changed(change) {
  const file = path.join(newFolder(), 'binaries.cjs');
  fs.writeFileSync(file, change(fs.readFileSync(binaries, 'utf8')));
  return file;
}

const contentsOf = (folder) =>
  fs.readdirSync(folder).map((name) => [name, fs.readFileSync(path.join(folder, name), 'base64')]);
const expectWhole = (folder) =>
  expect(contentsOf(folder)).toEqual(contentsOf(path.join(INSTALLED, 'prebuilds', OWN)));

describe('the command', () => {
  const targetsIn = (file) => fs.readFileSync(file, 'utf8').match(/(?<=^ {2}")\w+-\w+(?=": \{)/gm);

  test('takes every target, or those that are named', () => {
    const all = fs.readdirSync(path.join(INSTALLED, 'prebuilds')).filter((name) => name.includes('-'));
    expect(targetsIn(embed())).toEqual(all);
    expect(targetsIn(embed('--target', 'win32-x64, linux-x64', '--target=win32-x64'))).toEqual([
      'linux-x64',
      'win32-x64',
    ]);
  });

  test('writes the same bytes to --out', () => {
    const out = path.join(newFolder(), 'my bínaries.cjs');
    run(COMMAND, ['embed', '--target', OWN, '--out', out]);
    expect(fs.readFileSync(out).equals(fs.readFileSync(binaries))).toBe(true);
  });

  test.each([
    [['--target', 'linux-x86'], /--target must be .*linux-x64.*linux-x86/],
    [['--targets'], /--targets/],
  ])('refuses %j, and writes nothing', (args, message) => {
    const { status, stdout, stderr } = spawnSync(COMMAND, ['embed', ...args], { encoding: 'utf8' });
    expect([status, stdout, stderr]).toEqual([125, '', expect.stringMatching(message)]);
  });
});

test("the binaries are written once, to a folder of the user's own that is named by their digest", () => {
  const { start, versions } = newUser();
  const folder = start();
  expect([path.dirname(folder), fs.statSync(versions).mode & 0o777]).toEqual([versions, 0o700]);
  expect(fs.readFileSync(binaries, 'utf8')).toContain(`"digest": "${path.basename(folder)}"`);
  expectWhole(folder);
  const written = () => fs.statSync(folder, { bigint: true }).mtimeNs;
  const first = written();
  expect([start(), written()]).toEqual([folder, first]);
});

test('programs that start at once all get the full mechanism, and leave one whole folder', async () => {
  const { env, versions } = newUser();
  const start = () =>
    promisify(execFile)(process.execPath, ['-r', binaries, bundle], { env: { ...process.env, ...env } });
  const results = await Promise.all(Array.from({ length: 8 }, start));
  for (const result of results)
    expect(result).toEqual({ stdout: expect.stringContaining(versions), stderr: '' });
  expect(fs.readdirSync(versions)).toHaveLength(1);
  expectWhole(path.join(versions, fs.readdirSync(versions)[0]));
});

test.each([
  ['is missing, and its draft is there', (file) => fs.renameSync(file, `${file}.1-draft`)],
  ['is cut short', (file) => fs.truncateSync(file, 100)],
  ['has other bytes', (file) => fs.writeFileSync(file, Buffer.alloc(fs.statSync(file).size))],
  ['could be written by others', (file) => fs.chmodSync(file, 0o777)],
  [
    'is a link',
    (file) => {
      fs.rmSync(file);
      fs.symlinkSync(path.join(INSTALLED, 'prebuilds', OWN, path.basename(file)), file);
    },
  ],
])('a file that %s is written anew', (_, damage) => {
  const { start } = newUser();
  const folder = start();
  const files = fs.readdirSync(folder).map((name) => path.join(folder, name));
  for (const file of files) damage(file);
  expect(start()).toBe(folder);
  expectWhole(folder);
  expect(files.map((file) => fs.lstatSync(file).mode)).toEqual(files.map(() => 0o100700));
});

test('a keeper that is replaced under a running program is written anew, and not run', () => {
  async function replacing({ execInJob }) {
    const keeper = async () => (await execInJob('sh', ['-c', 'readlink /proc/$PPID/exe'])).stdout.trim();
    const first = await keeper();
    require('node:fs').rmSync(first);
    require('node:fs').writeFileSync(first, '#!/bin/sh\n', { mode: 0o700 });
    console.log(first, await keeper());
  }
  const { env, versions } = newUser();
  const args = ['-r', binaries, '-e', `(${replacing})(require('spawn-in-job'))`];
  const [first, second] = run(process.execPath, args, { cwd: APP, env }).stdout.trim().split(' ');
  expect([first, second]).toEqual([expect.stringContaining(versions), first]);
  expectWhole(path.dirname(first));
});

function expectPassedOver(spoil) {
  const user = newUser();
  const folder = user.start();
  spoil({ ...user, folder });
  expect(user.start()).toBe(path.join(user.env.TMPDIR, VERSIONS, path.basename(folder)));
}

describe.each([
  ['the home', ({ env }) => env.HOME],
  ['the cache', ({ cache }) => cache],
  ['the folder of all versions', ({ versions }) => versions],
  ["the version's folder", ({ folder }) => folder],
])('%s is passed over', (_, pathOf) => {
  test('if others can write to it', () => expectPassedOver((user) => fs.chmodSync(pathOf(user), 0o777)));
  testIf(process.getuid() === 0)("if it is another user's", () =>
    expectPassedOver((user) => fs.chownSync(pathOf(user), NOBODY, NOBODY)),
  );
});

test('a link in the place of the folder is passed over', () => {
  expectPassedOver(({ versions }) => {
    fs.renameSync(versions, `${versions}.moved`);
    fs.symlinkSync(`${versions}.moved`, versions);
  });
});

const remount = (option, folders) =>
  `for each in ${folders}; do mount --rbind "$each" "$each"; mount -o remount,bind,${option} "$each"; done`;

testIf(CAN_MOUNT)('a read-only home and a noexec temporary folder are passed over', () => {
  const mounts = `${remount('ro', '"$HOME"')}; ${remount('noexec', '"$XDG_RUNTIME_DIR"')}`;
  const { start, env } = newUser();
  expect(start({ mounts, more: { XDG_RUNTIME_DIR: newFolder() } })).toContain(env.TMPDIR);
});

testIf(CAN_MOUNT)('with no folder at all it falls back, and says what was wrong with each', () => {
  const mounts = remount('ro', '"$HOME" "$TMPDIR" /tmp /var/tmp /dev/shm');
  expect(newUser().start({ mounts })).toMatch(/embedded binaries: they need a folder.*EROFS.*\/dev\/shm/);
});

test('only the four versions that were written last are kept', () => {
  const { start, versions } = newUser();
  for (const digest of ['a', 'b', 'c', 'd', 'e', 'f'])
    start({ module: changed((text) => text.replace(/(?<="digest": ")\w+/, digest)) });
  expect(fs.readdirSync(versions)).toEqual(['c', 'd', 'e', 'f']);
});

test.each([
  [
    'another release',
    (text) => text.replace(/(?<="version": ")[^"]+/, '0.0.1'),
    /of 0\.0\.1, not .*embed" again/,
  ],
  ['another system', (text) => text.replace(OWN, 'aix-ppc64'), new RegExp(`none is for ${OWN}.*--target`)],
])('a module for %s leads to the fallback, with the cure', (_, change, because) => {
  expect(newUser().start({ module: changed(change) })).toMatch(because);
});

test('embedded binaries come before an inherited SPAWN_IN_JOB_BINARIES', () => {
  const { start, versions } = newUser();
  expect(start({ more: { SPAWN_IN_JOB_BINARIES: path.join(INSTALLED, 'prebuilds') } })).toContain(versions);
});
