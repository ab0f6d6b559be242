// Joins the modules of lib/ into a few files, dist/parts/NAME.js, since loading a file costs more than most modules.
// Each module lies in one part, so every entry shares its state. A part is one scope, and runs when it is loaded.
// esbuild's own splitting makes only ES modules, and a file for each set of entries that share code.
// Where tsc wrote a module, a stub remains for the tests. The stubs are not published.
const fs = require('node:fs');
const path = require('node:path');
const { build, transform } = require('esbuild');
const manifest = require('../package.json');
const { withHints } = require('./eager');

const LIB = path.join(__dirname, '..', 'lib');
const DIST = path.join(__dirname, '..', 'dist');

/** A line `// @part NAME` in a module names its part, or else the first of these that matches, or else its folder. */
const PARTS = [
  ['job-object', /^backends\/job-object\//],
  ['taskkill', /^backends\/hosted\/taskkill\//],
  ['windows-commands', /^backends\/windows\//],
  ['cgroup', /^backends\/keeper\/cgroup\//],
  ['hosted', /^backends\/hosted\/(?!child$)/],
  ['waiting', /^job\/(wait\/|inspect$)|^output\/(search|matcher)$/],
  ['hook-files', /^hooks\/(config|dispatch|formats)\//],
  ['login-path', /^hooks\/environment\/login-path$/],
  ['deputy', /^hooks\/surviving\/deputy$/],
  ['acp', /^job\/attach$/],
  ['doctor', /^cli\/doctor\//],
  ['cli-pty', /^cli\/pty$/],
  ['intercept', /^child-process\/intercept$/],
  ['sync-thread', /^child-process\/sync\/thread$/],
  [
    'facade',
    /^facade\/|^node-internals\/|^backends\/(uncontained|hosted\/child|terminal\/(modes|restore))$|^exec\/collect\/streams$/,
  ],
  ['local-path', /^exec\/local-path$/],
  ['core', /^(exec|job|facade|backends|output|addon|node-internals|support)\//],
];
/**
 * Any job may come to need this part, when the package's folder may be gone or hold another release. So `core` reads its
 * text at once, which costs far less than loading it, and every other part asks `core` for it. In a user's bundle, whose
 * `module` has no `paths`, the part is there already.
 */
const HELD = 'facade';
const HOLDING = `
const heldText = () => {
  try {
    return require("node:fs").readFileSync(__filename.replace(/core\\.js$/, "${HELD}.js"), "utf8");
  } catch {}
};
const textAtFirst = module.paths && typeof __filename === "string" && /parts.core\\.js$/.test(__filename) ? heldText() : undefined;
let held;
function heldPart() {
  if (held) return held;
  if (textAtFirst === undefined || heldText() === textAtFirst) return (held = require("./${HELD}.js"));
  const part = {};
  new Function("module", "require", textAtFirst)(part, (id) => (id === "./core.js" ? module.exports : require(id)));
  return (held = part.exports);
}`;
/** What is run by its path, beside the package's entries. */
const PROGRAMS = /^cli\/probe$|-main$/;
/** `// @part each`: a small module with no state of its own, or with one user, of which every file that needs it has a copy. */
const EACH = 'each';
const REAL_FS = 'node-internals/fs';
const DEPUTY = 'hooks/surviving/deputy-program';
/** No source has this: it is the deputy's whole program as a string, which also survives a user's bundler. */
const DEPUTY_TEXT = 'hooks/surviving/deputy-text';

const OPTIONS = { bundle: true, platform: 'node', target: 'node20', write: false, logLevel: 'warning' };

const sourceOf = (id) => path.join(LIB, `${id}.ts`);
const fileOf = (id) => path.join(DIST, `${id}.js`);
const declaredPart = (id) => /^\/\/ @part (\S+)$/m.exec(fs.readFileSync(sourceOf(id), 'utf8'))?.[1];
const partOf = (id) =>
  declaredPart(id) ?? PARTS.find(([, pattern]) => pattern.test(id))?.[0] ?? id.split('/')[0];

function idOf(file) {
  const top = file.startsWith(LIB + path.sep) ? LIB : DIST;
  const id = path.relative(top, file).replaceAll(path.sep, '/');
  return id.replace(/\.[jt]s$/, '');
}

function resolveId(folder, request) {
  const id = idOf(path.join(folder, request));
  return fs.existsSync(sourceOf(`${id}/index`)) && !fs.existsSync(sourceOf(id)) ? `${id}/index` : id;
}

/** The expression that gives the part of `id` in the file `fromId`. */
function partFor(id, fromId) {
  const isHeld = partOf(id) === HELD;
  if (isHeld && fromId === 'parts/core') return 'heldPart()';
  const file = `parts/${isHeld ? 'core' : partOf(id)}`;
  const steps = path.posix.relative(path.posix.dirname(fromId), file);
  const load = `require(${JSON.stringify(`${steps.startsWith('.') ? '' : './'}${steps}.js`)})`;
  return isHeld ? `${load}.heldPart()` : load;
}

const exportsIn = (part, id) => `${part}[${JSON.stringify(id)}]()`;
const exportsOf = (id, fromId) => exportsIn(partFor(id, fromId), id);

/** By module, the names that it exports. */
async function listExports(ids) {
  const settings = {
    ...OPTIONS,
    bundle: false,
    format: 'esm',
    metafile: true,
    outdir: DIST,
    absWorkingDir: LIB,
  };
  const { metafile } = await build({ ...settings, entryPoints: ids.map(sourceOf), logLevel: 'error' });
  const outputs = Object.values(metafile.outputs);
  return new Map(outputs.map(({ entryPoint, exports }) => [entryPoint.replace(/\.ts$/, ''), exports]));
}

async function deputyText() {
  // It is for hosts without the binaries, and never looks for them.
  const external = ['node-gyp-build/*', 're2js'];
  const settings = { ...OPTIONS, minify: true, format: 'iife', globalName: 'deputy', external };
  return (await build({ ...settings, entryPoints: [sourceOf(DEPUTY)] })).outputFiles[0].text;
}

/** Builds the file `outputId` from the modules that `holds` accepts, and points it to the parts for all others. */
async function join(outputId, holds, names, options) {
  const elsewhere = {
    name: 'parts',
    setup({ onResolve, onLoad }) {
      onResolve({ filter: /^\./ }, ({ path: request, resolveDir, namespace, kind }) => {
        if (kind === 'entry-point' || /node_modules.unbash/.test(resolveDir)) return undefined;
        if (request === `./${REAL_FS}`) return { path: sourceOf(REAL_FS) };
        if (namespace.startsWith('part')) return { path: request, external: true };
        if (request.endsWith('/package.json'))
          return { path: `${'../'.repeat(outputId.split('/').length)}package.json`, external: true };
        const id = resolveId(resolveDir, request);
        if (id === DEPUTY_TEXT) return { path: id, namespace: 'text' };
        if (partOf(id) === EACH) return { path: sourceOf(id) };
        if (!holds(id)) return { path: id, namespace: kind === 'require-call' ? 'part-later' : 'part' };
        if (kind !== 'require-call') return undefined;
        return {
          errors: [{ text: `${id} is loaded with this part anyway: import it, or move it to another` }],
        };
      });
      // It is published only as an ES module, which Node cannot `require` before 20.19.
      onResolve({ filter: /^unbash$/ }, () => ({ path: require.resolve('unbash') }));
      onLoad({ filter: /\.ts$/, namespace: 'file' }, ({ path: file }) => ({
        contents: withHints(fs.readFileSync(file, 'utf8'), path.posix.basename(outputId)),
        loader: 'ts',
      }));
      // A file requires each part once, however many of its modules it imports.
      onLoad({ filter: /./, namespace: 'part' }, ({ path: id }) => ({
        contents: `import { part } from ${JSON.stringify(`whole:${partFor(id, outputId)}`)};
          export const { ${names.get(id).join(', ')} } = ${exportsIn('part', id)};`,
      }));
      onResolve({ filter: /^whole:/ }, ({ path: request }) => ({
        path: request.slice('whole:'.length),
        namespace: 'part-whole',
      }));
      onLoad({ filter: /./, namespace: 'part-whole' }, ({ path: expression }) => ({
        contents: `export const part = ${expression};`,
      }));
      onLoad({ filter: /./, namespace: 'part-later' }, ({ path: id }) => ({
        // The program may have mocked `fs` by now, and Node's loader would look there.
        contents: `import { withRealFs } from './${REAL_FS}';
          module.exports = withRealFs(() => ${exportsOf(id, outputId)});`,
      }));
      onLoad({ filter: /./, namespace: 'text' }, async () => ({
        contents: await deputyText(),
        loader: 'text',
      }));
    },
  };
  const settings = {
    ...OPTIONS,
    packages: 'external',
    sourcemap: true,
    allowOverwrite: true,
    absWorkingDir: DIST,
  };
  return (await build({ ...settings, ...options, outfile: fileOf(outputId), plugins: [elsewhere] }))
    .outputFiles;
}

/** Less text is compiled sooner. Unlike a build, a pass of its own keeps the top-level names, for stack traces. */
async function shortened({ path: file, text }) {
  const settings = { minify: true, lineLimit: 200, target: OPTIONS.target, sourcemap: true };
  const { code, map } = await transform(text, settings);
  return [
    { path: file, text: `${code}//# sourceMappingURL=${path.basename(file)}.map\n` },
    { path: `${file}.map`, text: map },
  ];
}

async function joinPart(part, ids, names) {
  const each = (id, index, how) => names.get(id).map((name) => how(name, `m${index}_${name}`));
  const imports = ids.map(
    (id, index) => `import { ${each(id, index, (a, b) => `${a} as ${b}`)} } from './${id}';`,
  );
  const table = ids.map((id, index) => `'${id}': () => ({ ${each(id, index, (a, b) => `${a}: ${b}`)} })`);
  if (part === 'core') table.push('heldPart');
  const stdin = { contents: `${imports.join('\n')}\nmodule.exports = { ${table} };`, resolveDir: LIB };
  const options = {
    stdin,
    sourcemap: 'inline',
    banner: { js: `"use strict";${part === 'core' ? HOLDING : ''}` },
  };
  if (part === 'shell-syntax') {
    const licence = fs.readFileSync(path.join(require.resolve('unbash'), '..', '..', 'LICENSE'), 'utf8');
    options.banner.js += `\n/*! This file includes unbash.\n\n${licence}*/`;
  }
  const [joined] = await join(`parts/${part}`, (id) => ids.includes(id), names, options);
  return shortened(joined);
}

async function main() {
  const files = fs.readdirSync(DIST, { recursive: true }).map((name) => path.join(DIST, name));
  const ids = files.filter((file) => file.endsWith('.js')).map(idOf);
  const named = [...Object.values(manifest.exports), ...Object.values(manifest.bin)];
  const entries = named.map((file) => idOf(path.join(DIST, '..', file)));
  const isEntry = (id) => entries.includes(id) || PROGRAMS.test(id);
  const modules = ids.filter((id) => !isEntry(id) && id !== DEPUTY);
  const names = await listExports(modules);
  const inParts = modules.filter((id) => names.get(id).length > 0);
  const inPart = (part) => inParts.filter((id) => partOf(id) === part);
  // From what tsc wrote, so that Node finds their exports for `import`, and a test can replace them.
  const joinEntry = (id) => join(id, () => false, names, { entryPoints: [fileOf(id)] });

  const outputs = await Promise.all([
    ...ids.filter(isEntry).map(joinEntry),
    ...[...new Set(inParts.map(partOf))].map((part) => joinPart(part, inPart(part), names)),
  ]);
  for (const file of files) if (/\.js(\.map)?$/.test(file)) fs.rmSync(file);
  fs.mkdirSync(path.join(DIST, 'parts'));
  for (const output of outputs.flat()) fs.writeFileSync(output.path, output.text);
  for (const id of inParts) fs.writeFileSync(fileOf(id), `module.exports = ${exportsOf(id, id)};\n`);
  fs.writeFileSync(path.join(DIST, '.npmignore'), inParts.map((id) => `/${id}.js\n`).join(''));
}

main().catch((error) => {
  console.error(error.message);
  process.exit(1);
});
