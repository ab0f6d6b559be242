// The C++ sources of a binary: all that lie in its folders. Every build takes them from here.
// node native/sources.js addon|keeper linux|darwin|windows
const fs = require('node:fs');
const path = require('node:path');

function foldersOf(binary, system) {
  const shared = binary === 'keeper' ? ['common', 'ending', 'durable'] : ['common'];
  // On Windows the host's own thread ends a job, unless a keeper has taken over.
  if (system === 'windows') return [`windows/${binary}`, 'windows/common', ...new Set([...shared, 'ending'])];
  return [binary, 'posix', system, ...shared];
}

/** Paths from the package's root. */
function sourcesOf(binary, system) {
  return foldersOf(binary, system)
    .filter((folder) => fs.existsSync(path.join(__dirname, folder)))
    .flatMap((folder) =>
      fs.readdirSync(path.join(__dirname, folder)).map((name) => `native/${folder}/${name}`),
    )
    .filter((file) => file.endsWith('.cc'));
}

module.exports = { sourcesOf };
if (require.main === module) console.log(sourcesOf(process.argv[2], process.argv[3]).join('\n'));
