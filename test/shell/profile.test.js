const fs = require('node:fs');
const path = require('node:path');
const { findTool, needsTools } = require('../support/needs');
const { describeIf, testIf } = require('../support/platform');
const { isRunning } = require('../support/processes');
const { scratchFolder } = require('../support/scratch');
const { OLD_BASH, openShell } = require('./support');

const RC = `case $- in *i*) ;; *) return;; esac
echo Welcome; echo once >>~/reads
export PAGER=less EDITOR=vim FROM_RC=1
_helper() { echo helped; }; tool() { _helper; }
alias ll='echo long'
cd /
`;

function withHome(files, { env, ...options } = {}) {
  const HOME = scratchFolder();
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(HOME, name)), { recursive: true });
    fs.writeFileSync(path.join(HOME, name), text);
  }
  const SHELL = findTool('bash');
  return openShell({ profile: true, env: { PATH: process.env.PATH, HOME, SHELL, ...env }, ...options });
}

describeIf(needsTools('zsh'))('a profile', () => {
  test.each([
    [
      'bash, whose login file reads .bashrc',
      'bash',
      { '.profile': 'LOGIN=1; . "$HOME/.bashrc"', '.bashrc': RC },
    ],
    ['bash, whose login file does not', 'bash', { '.bash_profile': 'LOGIN=1', '.bashrc': RC }],
    ['zsh', 'zsh', { '.zprofile': 'LOGIN=1', '.zshrc': RC }],
  ])('is read once, in silence, and pagers stay off: %s', async (_, name, files) => {
    const shell = withHome(files, { env: { SHELL: findTool(name) } });
    const top = shell.cwd;
    const replies = await Promise.all([shell.run('tool; ll'), shell.run('echo $LOGIN $FROM_RC $PAGER $PWD')]);
    expect(replies.map(({ output }) => output)).toEqual(['helped\nlong\n', `1 1 cat ${top}\n`]);
    await shell.run('unset -f tool');
    expect((await shell.run('cat ~/reads; tool 2>&-; ll', { pty: true })).output).toBe('once\nlong\n');
    expect(JSON.stringify(shell.save())).not.toMatch('helped');
  });

  test('is not read without the option, also under ssh, but for .zshenv', async () => {
    const files = { '.bashrc': 'echo read', '.zshrc': 'echo read', '.zshenv': 'A=zshenv' };
    const env = { SSH_CLIENT: '127.0.0.1 1 22' };
    for (const [shell, output] of [
      ['bash', '\n'],
      ['zsh', 'zshenv\n'],
    ])
      for (const pty of [false, true])
        expect((await withHome(files, { env, shell, profile: false }).run('echo $A', { pty })).output).toBe(
          output,
        );
  });
});

describeIf(needsTools('zsh'))('a start-up file', () => {
  test.each(['bash', 'zsh'])('that every %s reads turns no pager on, and a line can', async (name) => {
    const files = { '.zshenv': 'export PAGER=less VISUAL=vim READ=1' };
    const shell = withHome(files, { shell: name, profile: false, env: { BASH_ENV: '$HOME/.zshenv' } });
    expect((await shell.run('echo $READ $PAGER $VISUAL; export PAGER=more')).output).toBe('1 cat\n');
    expect((await shell.run('echo $PAGER')).output).toBe('more\n');
  });

  test.each([
    ['bash', { '.bashrc': 'trap ": >~/left" EXIT' }],
    ['zsh', { '.zshrc': 'zshexit() { : >~/left; }; zshexit_functions+=(zshexit); trap zshexit EXIT' }],
  ])('of %s has its hooks for the logout left alone', async (name, files) => {
    const shell = withHome(files, { shell: name });
    await shell.run('true');
    expect((await shell.run('ls ~')).output).toBe('');
  });
});

test.each([
  ...(OLD_BASH ? [] : [['A=1\nif (', /^1\n\[The user's profile was read only in part/]]),
  ['A=1; exec sh', /^\n\[The user's profile was not read/],
])('a profile that fails costs one remark: %j', async (text, said) => {
  const shell = withHome({ '.bashrc': text });
  expect((await shell.run('echo $A')).output).toMatch(said);
  expect((await shell.run('true')).output).toBe('');
});

test('a profile that hangs keeps no wait and no close waiting', async () => {
  const shell = withHome({ '.bashrc': 'sleep 50' });
  expect((await shell.run(': >made', { waitMs: 50 })).state).toBe('running');
  await shell.close();
  expect(fs.readdirSync(shell.cwd)).toEqual([]);
});

test("what a profile starts lasts until close, and the user's history is left alone", async () => {
  const history = 'ls\n'.repeat(2000);
  const shell = withHome({
    '.bashrc': 'sleep 50 & AGENT=$!',
    '.bash_history': history,
    '.bash_logout': ': >~/left',
  });
  const pid = Number((await shell.run('echo $AGENT')).output);
  expect(isRunning(pid)).toBe(true);
  await shell.close();
  const { HOME } = shell.env;
  expect([isRunning(pid), fs.existsSync(path.join(HOME, 'left'))]).toEqual([false, false]);
  expect(fs.readFileSync(path.join(HOME, '.bash_history'), 'utf8') === history).toBe(true);
});

testIf(needsTools('fish'))('a user of fish gets bash, with the variables of fish', async () => {
  const files = {
    '.config/fish/config.fish': 'set -gx FROM_FISH "a b"',
    '.local/share/fish/generated_completions/none': '',
  };
  const shell = withHome(files, { env: { SHELL: findTool('fish'), LANG: 'C.UTF-8' } });
  expect((await shell.run('echo "$FROM_FISH" $0')).output).toBe('a b bash\n');
});
