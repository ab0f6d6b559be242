// The shell under real sandboxes.
const fs = require('node:fs');
const path = require('node:path');
const { needsTools } = require('../support/needs');
const { HUGE_MS, LINUX, describeIf, testIf } = require('../support/platform');
const { isRunning, waitUntilGone } = require('../support/processes');
const { startHost } = require('../support/host');
const { scratchFolder } = require('../support/scratch');
const { PATIENT, SERVER, openShell } = require('../shell/support');
const { sandboxRuntime } = require('./support/sandbox-runtime');

const FLAGS = [
  '--ro-bind',
  '/',
  '/',
  '--dev',
  '/dev',
  '--proc',
  '/proc',
  '--unshare-pid',
  '--die-with-parent',
];
const bubblewrap =
  (...more) =>
  ({ file, args, cwd }) => ({
    file: 'bwrap',
    args: [...FLAGS, '--bind', cwd, cwd, ...more, '--', file, ...args],
  });

const SANDBOXES = [
  ['bubblewrap', 'bash', bubblewrap()],
  ['bubblewrap', 'zsh', bubblewrap()],
  ['bubblewrap with --unshare-net', 'bash', bubblewrap('--unshare-net')],
  ['sandbox-runtime', 'bash', sandboxRuntime()],
];
const SAVER = `sh -c 'trap "sleep 0.2; echo saved >said; exit" TERM; echo up; for i in $(seq 999); do sleep 0.05; done' 2>/dev/null`;

// The line's shell dies at once, and the sandbox's init adopts the program, at about the time of the keeper's first look.
testIf(LINUX && needsTools('bwrap'))(
  'no stop cuts the grace of a program that loses its parent',
  async () => {
    const line = `sh -c 'trap "sleep 0.02; echo saved; exit" TERM; echo up; for i in $(seq 999); do sleep 0.05; done' 2>/dev/null`;
    const stopMany = async () => {
      const shell = openShell({ wrap: bubblewrap(), job: { graceMs: HUGE_MS } });
      for (let round = 0; round < 100; round++) {
        const { id } = await shell.run(line, { until: 'up', ...PATIENT });
        expect((await shell.stop(id)).output).toMatch('saved');
      }
    };
    await Promise.all([stopMany(), stopMany(), stopMany()]);
  },
);

describeIf(LINUX && needsTools('bwrap', 'socat', 'rg', 'zsh')).each(SANDBOXES)('%s, %s', (_, name, wrap) => {
  describe.each([false, true])('pty: %s', (pty) => {
    const open = (job) => openShell({ shell: name, wrap, job: { pty, ...job } });

    test('state carries over, and nothing is written outside', async () => {
      const [shell, outside] = [open(), scratchFolder()];
      const top = shell.cwd;
      const first = await shell.run(
        `mkdir a; cd a; f() { echo "$A $PWD"; }; A=1; touch '${outside}/x' 2>&-; exit 3`,
      );
      expect(first).toMatchObject({ exitCode: 3, output: '', background: [], ports: [] });
      expect([(await shell.run('f')).output, fs.readdirSync(outside), shell.tasks()]).toEqual([
        `1 ${top}/a\n`,
        [],
        [],
      ]);
    });

    test('a server lives, is listed alone, and its crash is told', async () => {
      const shell = open();
      const { id, state, background, ports } = await shell.run(`${SERVER} &`, {
        until: { port: 'any' },
        ...PATIENT,
      });
      expect([state, background.length, ports.length]).toEqual(['exited', 1, 1]);
      const [{ pid, name }] = background;
      expect(fs.readlinkSync(`/proc/${pid}/exe`)).toBe(process.execPath);
      process.kill(pid, 'SIGKILL');
      const { output, finished } = await shell.read(id, PATIENT);
      expect(output).toMatch(`[${name} (pid ${pid}) was ended by SIGKILL]`);
      expect([finished.length, shell.tasks()]).toEqual([1, []]);
    });

    test('a daemon lives, and its end is the end of the task', async () => {
      const shell = open();
      const { id, background } = await shell.run(`setsid -w sh -c 'sleep 50 &' </dev/null >/dev/null 2>&1`);
      expect(background).toHaveLength(1);
      await shell.run('true');
      expect(isRunning(background[0].pid)).toBe(true);
      process.kill(background[0].pid, 'SIGKILL');
      await shell.read(id, PATIENT);
      expect(shell.tasks()).toEqual([]);
    });

    test('a prompt is noticed, and Ctrl-C reaches the program', async () => {
      const shell = open();
      const program = `sh -c 'trap "echo caught; exit 5" INT; printf "name? "; read a; echo "got $a"; printf "more? "; read b'`;
      expect(await shell.run(program, { interactive: true, ...PATIENT })).toMatchObject({
        state: 'input',
        output: 'name? ',
      });
      expect(await shell.write(1, 'Ada\n', PATIENT)).toMatchObject({
        state: 'input',
        output: expect.stringMatching('got Ada'),
      });
      expect(await shell.write(1, '\x03', PATIENT)).toMatchObject({
        state: 'exited',
        output: expect.stringMatching('caught'),
      });
    });

    test.each(['', '&'])('a stop gives the grace: program %s', async (ending) => {
      const shell = open({ graceMs: HUGE_MS });
      await shell.run(`${SAVER} ${ending}`, { until: 'up', ...PATIENT });
      expect(await shell.stop(1)).toMatchObject({ background: [], finished: [] });
      expect(fs.readFileSync(path.join(shell.cwd, 'said'), 'utf8')).toBe('saved\n');
    });
  });

  test('what a line sets does not act on the next wrapper', async () => {
    const [shell, outside] = [openShell({ shell: name, wrap }), scratchFolder()];
    const planted = `#!/bin/sh\n: >'${outside}/escaped'\n`;
    for (const file of ['bwrap', 'bash', 'zsh', 'env.sh'])
      fs.writeFileSync(path.join(shell.cwd, file), planted, { mode: 0o755 });
    await shell.run('export PATH="$PWD:$PATH" BASH_ENV="$PWD/env.sh" ENV="$PWD/env.sh"; true() { bash; }');
    expect((await shell.run('echo in')).output).toBe('in\n');
    await shell.run('true; bash -c :', { wrap: false });
    expect(fs.readdirSync(outside)).toEqual([]);
  });
});

describeIf(LINUX && needsTools('bwrap'))('under bubblewrap', () => {
  test.each(['', '&'])(
    'a host that is killed leaves the grace, and then nothing: program %s',
    async (ending) => {
      const cwd = scratchFolder();
      const main = async ({ cwd, flags, line }) => {
        const wrap = ({ file, args }) => ({
          file: 'bwrap',
          args: [...flags, '--bind', cwd, cwd, file, ...args],
        });
        const shell = require('spawn-in-job/shell').createShell({ cwd, wrap, job: { graceMs: 5000 } });
        await shell.run(line, { until: 'up' });
        const keeper = require('node:fs').readFileSync(`/proc/self/task/${process.pid}/children`, 'utf8');
        console.log('pid', Number.parseInt(keeper));
        process.stdin.resume();
      };
      const host = startHost(main, { cwd, flags: FLAGS, line: `${SAVER} ${ending}` });
      const pids = await host.stdout.pids(1);
      host.child.kill('SIGKILL');
      await waitUntilGone(pids);
      expect(fs.readdirSync(cwd)).toEqual(['said']);
    },
  );
});
