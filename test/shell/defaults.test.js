const { once } = require('node:events');
const http = require('node:http');
const fs = require('node:fs');
const path = require('node:path');
const { needsTools } = require('../support/needs');
const { describeIf, testIf } = require('../support/platform');
const { scratchFolder } = require('../support/scratch');
const { PATIENT, openShell } = require('./support');

describeIf(needsTools('git'))('git', () => {
  /** Its user has chosen a pager and an editor that would wait. */
  async function inRepository(more) {
    const HOME = scratchFolder();
    const waiting = '[core]\npager = sleep 50\neditor = sleep 50\n[sequence]\neditor = sleep 50';
    fs.writeFileSync(path.join(HOME, '.gitconfig'), `${waiting}\n[user]\nname = a\nemail = a@example.com\n`);
    const shell = openShell({ env: { PATH: process.env.PATH, HOME, GIT_CONFIG_NOSYSTEM: '1', ...more } });
    await shell.run('git init -q; for n in one two; do echo $n >$n; git add $n; git commit -qm $n; done');
    return shell;
  }

  test('waits for no pager, editor or password, and says how to go on', async () => {
    const shell = await inRepository();
    for (const [line, exitCode, said] of [
      ['git log --format=%s', 0, /^two\none\n$/],
      ['git commit --allow-empty', 1, /use -m or -F/],
      ['git commit --amend', 0, /the message stays/],
      ['git rebase -i HEAD~', 1, /No editor here: set GIT_SEQUENCE_EDITOR.{0,100}\n.{0,120}\n$/m],
      ['echo more >>one; git add -e', 128, /set GIT_EDITOR/],
      ['printf "protocol=https\\nhost=example.invalid\\n\\n" | git credential fill', 128, /prompts disabled/],
    ])
      expect(await shell.run(line, { pty: true, ...PATIENT })).toMatchObject({
        exitCode,
        output: expect.stringMatching(said),
      });
  });

  test('leaves no crash to tell of when a remote fails', async () => {
    const shell = await inRepository();
    const server = http.createServer((_, response) => response.writeHead(404).end()).listen(0, '127.0.0.1');
    await once(server, 'listening');
    const reply = await shell.run(`git ls-remote http://127.0.0.1:${server.address().port}/r`);
    server.close();
    expect(reply).toMatchObject({ exitCode: 128, finished: [] });
  });

  test('uses the editor and the pager that a line chooses, in any way', async () => {
    const shell = await inRepository();
    const editor = (script) => `'sed -i.bak ${script}'`;
    const ways = (key, value) => [
      `git -c ${key}=${value}`,
      ...['GIT_EDITOR', 'VISUAL', 'EDITOR'].map((name) => `${name}=${value} git`),
    ];
    let subject = 'two';
    for (const git of ways('core.editor', editor('1s/$/+/'))) {
      const { output } = await shell.run(`${git} commit -q --amend; git log -1 --format=%s`);
      expect(output).toBe(`${(subject += '+')}\n`);
    }
    for (const git of ways('sequence.editor', editor('s/^pick/drop/'))) {
      const line = `git checkout -q --detach; ${git} rebase -qi HEAD~; git log --format=%s; git checkout -q -`;
      expect((await shell.run(line)).output).toBe('one\n');
    }
    for (const git of ['git -c core.pager="tr o 0"', 'PAGER="tr o 0" git', 'GIT_PAGER="tr o 0" git'])
      expect((await shell.run(`${git} log -1 --format=%s HEAD~`, { pty: true })).output).toBe('0ne\n');
    const configured = `git config core.editor ${editor('1s/.*/new/')}; git commit -q --amend; git log -1 --format=%s`;
    expect((await shell.run(configured)).output).toBe('new\n');
  });

  test('gets its answer from a helper, and one that waits for a person is named', async () => {
    const shell = await inRepository();
    await shell.run(
      `printf '#!/bin/sh\\n[ -e answers ] && echo word || sleep 50\\n' >ask; chmod +x ask; : >answers`,
    );
    const fill =
      'printf "protocol=https\\nhost=example.invalid\\n\\n" | GIT_ASKPASS=./ask git credential fill';
    expect((await shell.run(fill)).output).toMatch('password=word');
    const { state, output } = await shell.run(`rm answers; ${fill}`, { waitMs: 600_000 });
    expect([state, output]).toEqual(['running', expect.stringMatching('asking the user for a password')]);
  });
});

testIf(needsTools('ssh-keygen'))('ssh takes a passphrase from a helper', async () => {
  const shell = openShell();
  await shell.run(
    `printf '#!/bin/sh\\necho secret\\n' >ask; chmod +x ask; ssh-keygen -q -a 1 -t ed25519 -N secret -f key`,
  );
  expect((await shell.run('DISPLAY=:0 SSH_ASKPASS=./ask ssh-keygen -yf key')).output).toMatch(/^ssh-ed25519/);
});

test('the stand-in for an editor fails, and says how to go on', async () => {
  const { exitCode, output } = await openShell().run('${VISUAL:-$EDITOR} notes.txt');
  expect([exitCode > 0, output]).toEqual([true, expect.stringMatching('set-EDITOR')]);
});

test("a value in env wins, though it is the host's own", async () => {
  const before = process.env.PAGER;
  process.env.PAGER = 'less';
  const shells = [openShell({ env: { ...process.env } }), openShell()];
  if (before === undefined) delete process.env.PAGER;
  else process.env.PAGER = before;
  expect(shells.map(({ env }) => env.PAGER)).toEqual(['less', 'cat']);
});

test("GPG_TTY never names the host's terminal, nor that of an earlier line", async () => {
  const shell = openShell({ env: { ...process.env, GPG_TTY: '/dev/pts/999', SSH_TTY: '/dev/pts/999' } });
  const onPty = await shell.run('[ "$GPG_TTY" = "$(tty)" ] && export GPG_TTY=$(tty)', { pty: true });
  expect([onPty.exitCode, (await shell.run('echo "$GPG_TTY$SSH_TTY"')).output]).toEqual([0, '\n']);
});

testIf(needsTools('python3'))("Python's output comes at once", async () => {
  const line = `python3 -c 'import time; print("up"); time.sleep(50)'`;
  expect((await openShell().run(line, { until: 'up', ...PATIENT })).output).toMatch('up');
});
