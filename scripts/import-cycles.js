// Finds the cycles among the modules of a folder. Every mention counts: `import type`, a lazy `require` and `typeof import`.
const fs = require('node:fs');
const path = require('node:path');

const SPECIFIER = /\b(?:from|import|require)\s*\(?\s*'(\.[^']*)'/g;

function importsOf(file) {
  const named = Array.from(fs.readFileSync(file, 'utf8').matchAll(SPECIFIER), ([, specifier]) => specifier);
  const bases = new Set(named.map((specifier) => path.resolve(path.dirname(file), specifier)));
  return [...bases].flatMap((base) => [`${base}.ts`, path.join(base, 'index.ts')].find(fs.existsSync) ?? []);
}

/** One cycle for each import that closes one, as in `a.ts > b.ts > a.ts`. */
function importCycles(folder) {
  const cycles = [];
  const done = new Set();
  const visit = (file, trail) => {
    if (trail.includes(file)) cycles.push([...trail.slice(trail.indexOf(file)), file]);
    else if (!done.has(file)) for (const next of importsOf(file)) visit(next, [...trail, file]);
    done.add(file);
  };
  const names = fs.readdirSync(folder, { recursive: true }).filter((name) => name.endsWith('.ts'));
  for (const name of names) visit(path.resolve(folder, name), []);
  const shown = (file) => path.relative(folder, file).replaceAll(path.sep, '/');
  return cycles.map((cycle) => cycle.map(shown).join(' > '));
}

module.exports = { importCycles };
