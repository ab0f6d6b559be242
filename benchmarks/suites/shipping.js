// What embedding the binaries adds to a program's start, once they have been unpacked.
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { buildSync } = require('esbuild');
const { ROOT } = require('../../test/support/host');
const { atMost, interleave, timed } = require('../measure');

const FOLDER = path.join(ROOT, '.cache', 'shipping');
const OWN = `${process.platform}-${process.arch}`;
const PROGRAM = `require('spawn-in-job').execInJob('/bin/true').then(({ cleanup }) => console.log(cleanup))`;

function contestant(name, preamble, options) {
  const outfile = path.join(FOLDER, `${name}.cjs`);
  const stdin = { contents: `${preamble};${PROGRAM}`, resolveDir: ROOT };
  buildSync({ stdin, outfile, bundle: true, minify: true, platform: 'node', ...options });
  const env = { ...process.env, XDG_CACHE_HOME: FOLDER };
  const start = () => {
    const cleanup = execFileSync(process.execPath, [outfile], { env, encoding: 'utf8' });
    if (cleanup !== 'proven\n') throw new Error(`${name} did not get the full mechanism`);
  };
  start();
  return () => timed(start);
}

function embedding(name, ...args) {
  const out = path.join(FOLDER, `${name}-binaries.cjs`);
  execFileSync(process.execPath, [path.join(ROOT, 'dist/cli/main.js'), 'embed', '--out', out, ...args]);
  return contestant(name, `require(${JSON.stringify(out)})`);
}

async function shipping({ scale }) {
  if (!fs.existsSync(path.join(ROOT, 'prebuilds', OWN))) return { tables: [], targets: [] };
  fs.mkdirSync(FOLDER, { recursive: true });
  const prebuilds = JSON.stringify(path.join(ROOT, 'prebuilds'));
  const contestants = {
    installed: contestant('installed', '', { external: ['spawn-in-job'] }),
    'bundled, useBinaries': contestant('folder', `require('spawn-in-job').useBinaries(${prebuilds})`),
    'one target embedded': embedding('one', '--target', OWN),
    'all embedded': embedding('all'),
  };
  const row = await interleave('a program with one job', contestants, scale(40));
  // Against the same bundle, so that the time for parsing the library's code does not count.
  const added = (name) => row[name].p50 - row['bundled, useBinaries'].p50;
  return {
    tables: [{ title: 'A shipped program', key: 'until', unit: 'ms', rows: { 'it has exited': row } }],
    targets: [
      atMost(
        'a start with one target embedded, over binaries on disk',
        added('one target embedded'),
        10,
        'ms',
      ),
      atMost('a start with all targets embedded, over binaries on disk', added('all embedded'), 10, 'ms'),
    ],
  };
}

module.exports = { shipping };
