const { execFileSync } = require('node:child_process');
const path = require('node:path');
const { ROOT } = require('../support/host');

test('the example allows one call despite a hook that hangs, and denies the other', () => {
  const output = execFileSync(process.execPath, [path.join(ROOT, 'examples/hooks/guard.js')], {
    encoding: 'utf8',
  });
  expect(output).toMatch(/exit=timeout .*\n {2}allowed\n.*\n.*\n {2}denied by policy: Acme 1\.0\.0 /);
});
