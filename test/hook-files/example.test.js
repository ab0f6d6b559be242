const { execFileSync } = require('node:child_process');
const path = require('node:path');
const { ROOT } = require('../support/host');
const { WINDOWS, testIf } = require('../support/platform');
const { setUp } = require('./support');

testIf(!WINDOWS)("the example lists a project's hooks and problems, and tries a command once trusted", () => {
  const options = {
    cwd: path.join(ROOT, 'examples/hooks'),
    env: { PATH: process.env.PATH, HOME: setUp().home },
  };
  const call = ['project', 'git push --force'];
  const output = (...flags) => String(execFileSync(process.execPath, ['try.js', ...flags, ...call], options));
  expect(output()).toMatch(/^No hooks.\nProblem: .*not trusted\nVerdict: {"context":\[\],.*"env":{}}\n$/);
  expect(output('--trust')).toMatch(
    /^claude "PreToolUse" "Bash" .*\n.*line 7\nProblem: .*line 8: .*"prompt"[^]*"deny".*No force/,
  );
});
