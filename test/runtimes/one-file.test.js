// Programs that ship as one file. Each is built in a project that is gone by the time that it runs.
const fs = require('node:fs');
const path = require('node:path');
const { buildSync } = require('esbuild');
const { embed } = require('../package/support/embed');
const { allFronts, fallenFronts, writeFronts } = require('../package/support/fronts');
const { APP, newFolder } = require('../package/support/packed');
const { run } = require('../package/support/run');
const { RUNTIMES, postject } = require('./provision');

const BANNER = "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);";

function esbuild(entry, outfile, options) {
  const common = { entryPoints: [entry], outfile, bundle: true, minify: true, platform: 'node' };
  expect(buildSync({ ...common, ...options }).warnings).toEqual([]);
  return [process.execPath, outfile];
}

function bunCompile(entry, out) {
  run(RUNTIMES.Bun()[0], ['build', '--compile', '--minify', entry, '--outfile', out], {
    cwd: path.dirname(entry),
  });
  return [out];
}

function singleExecutable(entry, out) {
  const [, main] = esbuild(entry, `${entry}.cjs`);
  const [config, blob] = [`${entry}.json`, `${entry}.blob`];
  fs.writeFileSync(config, JSON.stringify({ main, output: blob, disableExperimentalSEAWarning: true }));
  run(process.execPath, ['--experimental-sea-config', config]);
  fs.copyFileSync(process.execPath, out);
  const inject = `const [, tool, out, blob] = process.argv;
    require(tool).inject(out, 'NODE_SEA_BLOB', fs.readFileSync(blob), {
      sentinelFuse: 'NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2' })`;
  run(process.execPath, ['-e', inject, postject(), out, blob]);
  return [out];
}

function resultOf([file, ...args]) {
  const HOME = newFolder();
  const { stdout, stderr } = run(file, args, {
    cwd: HOME,
    env: { HOME, XDG_CACHE_HOME: '' },
    timeout: 120_000,
  });
  return { ...JSON.parse(stdout), stderr };
}

test.each([
  ['an esbuild bundle in CommonJS', (entry, out) => esbuild(entry, `${out}.cjs`), undefined],
  [
    'an esbuild bundle that is an ES module',
    (entry, out) => esbuild(entry, `${out}.mjs`, { format: 'esm', banner: { js: BANNER } }),
    undefined,
  ],
  ['an executable compiled by Bun', bunCompile, ['drop-in']],
  ["Node's single executable", singleExecutable, undefined],
])('%s with embedded binaries serves every front', (_, build, unsupported) => {
  const project = path.join(newFolder(), 'project');
  fs.mkdirSync(project);
  run('cp', ['-al', path.join(APP, 'node_modules'), project]);
  const command = build(writeFronts(project, embed()), path.join(newFolder(), 'agent'));
  fs.rmSync(project, { recursive: true });
  expect(resultOf(command)).toEqual(allFronts(unsupported));
});

test('without them, an executable compiled by Bun falls back even where it was built, and names the cure', () => {
  const command = bunCompile(writeFronts(APP), path.join(newFolder(), 'agent'));
  expect(resultOf(command)).toEqual(fallenFronts(/bundled.*spawn-in-job embed/, ['drop-in']));
});
