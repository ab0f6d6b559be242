// Joins C++ sources into one translation unit: node scripts/unify.js NAME SOURCE... prints its path.
// Reading the standard headers is most of what a compiler or clang-tidy does for a source, and this does it once.
const fs = require('node:fs');
const path = require('node:path');

const ROOT = path.join(__dirname, '..');

/** `sources` are absolute, or from the package's root. Builds that run at the same time need different names. */
function unify(name, sources) {
  // Only in a file with such a name does Clang's analyzer look into the included sources.
  const unit = path.join(ROOT, '.cache', 'unified', `UnifiedSource-${name}.cc`);
  const lines = sources.map(
    (source) => `#include "${path.resolve(ROOT, source)}"  // NOLINT(bugprone-suspicious-include)\n`,
  );
  fs.mkdirSync(path.dirname(unit), { recursive: true });
  fs.writeFileSync(unit, lines.join(''));
  return unit;
}

module.exports = { unify };
if (require.main === module) console.log(unify(process.argv[2], process.argv.slice(3)));
