// The C++ sources of a POSIX binary: all that lie in its folders. Every build takes them from here.
// node native/sources.js addon|keeper linux|darwin
const fs = require('node:fs');
const path = require('node:path');

/** Paths from the package's root. */
function sourcesOf(binary, platform) {
  return [binary, 'posix', platform].flatMap((folder) =>
    fs
      .readdirSync(path.join(__dirname, folder))
      .filter((name) => name.endsWith('.cc'))
      .map((name) => `native/${folder}/${name}`),
  );
}

module.exports = { sourcesOf };
if (require.main === module) console.log(sourcesOf(process.argv[2], process.argv[3]).join('\n'));
