// Brings a checkout up to date, doing only what is needed: node scripts/setup.js [modules] [native] [ts]
// With no step named, it does all three. Its output goes to stderr, so that it can precede any command.
const { spawnSync } = require('node:child_process');
const { createHash } = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');

process.chdir(path.join(__dirname, '..'));

function run(what, file, args, options) {
  console.error(`${what}...`);
  const { status, error } = spawnSync(file, args, { stdio: ['ignore', 2, 2], ...options });
  if (status === 0) return;
  console.error(`${what} failed${error ? `: ${error.message}` : '.'}`);
  process.exit(1);
}

function digestOf(inputs) {
  const hash = createHash('sha256');
  const add = (entry) => {
    if (fs.statSync(entry).isFile()) hash.update(`${entry}\0`).update(fs.readFileSync(entry));
    else for (const name of fs.readdirSync(entry).sort()) add(path.join(entry, name));
  };
  inputs.forEach(add);
  return hash.digest('hex');
}

/** Calls `build`, unless `outputs` exist and were built from these very `inputs`. */
function whenStale(name, inputs, outputs, build) {
  const stamp = path.join('.cache', `${name}.stamp`);
  const digest = digestOf(inputs);
  if ([stamp, ...outputs].every(fs.existsSync) && fs.readFileSync(stamp, 'utf8') === digest) return;
  fs.rmSync(stamp, { force: true });
  build();
  fs.mkdirSync('.cache', { recursive: true });
  fs.writeFileSync(stamp, digest);
}

const STEPS = {
  modules() {
    const read = (file) => (fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')) : {});
    const { packages } = read('package-lock.json');
    const folders = Object.keys({ ...packages[''].dependencies, ...packages[''].devDependencies }).map(
      (name) => `node_modules/${name}`,
    );
    if (folders.every((folder) => read(`${folder}/package.json`).version === packages[folder].version))
      return;
    // On Windows, npm is a batch file.
    run('Installing dependencies', 'npm ci --ignore-scripts --include=dev', [], { shell: true });
  },

  native() {
    const keeper = process.platform === 'win32' ? 'job-keeper.exe' : 'job-keeper';
    const outputs = ['spawn-in-job.node', keeper].map((name) => `build/Release/${name}`);
    // Headers that came with Node save node-gyp a download.
    const prefix = path.join(process.execPath, '..', '..');
    const headers = fs.existsSync(path.join(prefix, 'include/node/common.gypi')) ? ['--nodedir', prefix] : [];
    const args = ['configure', 'build', '--jobs', 'max', '--loglevel', 'error', ...headers];
    whenStale('native', ['native', 'binding.gyp'], outputs, () =>
      run(
        'Compiling the addon and the keeper',
        process.execPath,
        ['node_modules/node-gyp/bin/node-gyp.js', ...args],
        {
          env: { ...process.env, MAKEFLAGS: '--silent' },
        },
      ),
    );
  },

  ts() {
    whenStale(
      'ts',
      ['lib', 'scripts/bundle.js', 'scripts/eager.js', 'scripts/eager.json', 'tsconfig.json', 'package.json'],
      ['dist/index.js'],
      () => {
        fs.rmSync('dist', { recursive: true, force: true });
        run('Compiling TypeScript', process.execPath, ['node_modules/typescript/bin/tsc']);
        run('Bundling', process.execPath, ['scripts/bundle.js']);
      },
    );
  },
};

const asked = process.argv.slice(2);
if (!asked.every((name) => Object.hasOwn(STEPS, name))) {
  console.error('usage: node scripts/setup.js [modules] [native] [ts]');
  process.exit(2);
}
for (const name of asked.length > 0 ? asked : Object.keys(STEPS)) STEPS[name]();
