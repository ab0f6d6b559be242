// macOS's refusal cannot be caused here, so `dlopen` is given dyld's words, as Electron apps have reported them.
const fs = require('node:fs');
const path = require('node:path');
const { version } = require('../../package.json');
const { inHost } = require('../support/host');
const { WINDOWS, testIf } = require('../support/platform');
const { scratchFolder } = require('../support/scratch');

const REFUSALS = [
  "dlopen(/a.node, 0x0001): tried: '/a.node' (code signature in <7EF4> '/a.node' not valid for use in process: mapping process and mapped file (non-platform) have different Team IDs)",
  'dlopen(/a.node, 1): no suitable image found.  Did find:\n\t/a.node: code signature in (/a.node) not valid for use in process using Library Validation: mapped file has no cdhash',
];

testIf(!WINDOWS).each(REFUSALS)('a hardened app is told the cause and the cure (%#)', async (refusal) => {
  const cache = scratchFolder();
  const main = async ({ refusal, version }) => {
    const target = { digest: 'digest', files: { 'spawn-in-job.node': 'AA==', 'job-keeper': 'AA==' } };
    const targets = { [`${process.platform}-${process.arch}`]: target };
    globalThis[Symbol.for('spawn-in-job.embedded')] = [{ version, targets }];
    process.dlopen = () => {
      throw new Error(refusal);
    };
    return require('spawn-in-job').capabilities();
  };
  const env = { ...process.env, XDG_CACHE_HOME: path.join(cache, 'first'), HOME: cache };
  const { degradedBecause } = await inHost(main, { refusal, version }, { env });
  expect(degradedBecause).toMatch(
    /embedded binaries: macOS refuses .*hardened runtime.*useBinaries.*validation/,
  );
  // It has tried no further folder.
  expect(fs.readdirSync(cache)).toEqual(['first']);
});
