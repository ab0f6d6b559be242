// Tools of a developer's day, each run on plain Node and under the flag.
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const path = require('node:path');
const treeKill = require('tree-kill');
const { workplace } = require('../hooks/support');
const { ROOT } = require('../support/host');
const { needsTools } = require('../support/needs');
const { builtNodePty } = require('../support/node-pty');
const { watchOutput } = require('../support/output');
const { LINUX, describeIf } = require('../support/platform');
const { isRunning, killFixture, noteFixtures, waitUntil, waitUntilGone } = require('../support/processes');
const { packageFolder, programPath } = require('./support/installed');

const FLAG = ['--require', path.join(ROOT, 'dist', 'child-process', 'register.js')];
const NODE = process.execPath;
const source = (main, data) => `(${main})(${JSON.stringify(data)})`;

const fixtures = [];
afterEach(() => fixtures.splice(0).forEach(killFixture));

function start(args, place = workplace(), more = {}) {
  const env = {
    ...process.env,
    NODE_PATH: packageFolder('.'),
    PM2_HOME: path.join(place.cwd, 'pm2'),
    ...more,
  };
  const child = spawn(NODE, args, { cwd: place.cwd, env, timeout: 100_000, killSignal: 'SIGKILL' });
  const [stdout, stderr] = [watchOutput(child.stdout), watchOutput(child.stderr)];
  const done = once(child, 'close').then(([code]) => ({ code, text: stdout.text + stderr.text }));
  fixtures.push(...noteFixtures([child.pid]));
  return { child, stdout, done };
}

/** A place with app.js, whose worker takes a while over any signal. */
function withApp() {
  const worker = () => {
    const { appendFileSync } = require('node:fs');
    for (const name of ['SIGINT', 'SIGTERM', 'SIGUSR2']) {
      process.on(name, () => {
        appendFileSync(`notes-${process.pid}`, `${name}\n`);
        setTimeout(() => (appendFileSync(`notes-${process.pid}`, 'saved\n'), process.exit()), 600);
      });
    }
    setTimeout(() => {}, 50_000);
    appendFileSync('pids', `${process.pid}\n`);
  };
  const app = (code) =>
    require('node:child_process').spawn(process.execPath, ['-e', code], { stdio: 'ignore' });
  const place = workplace();
  place.write('app.js', source(app, source(worker)));
  return place;
}

/** What the first worker has noted by its end, which `stop` brings about. */
async function notesAfter(place, stop) {
  const [pid] = noteFixtures(await place.pids(1));
  fixtures.push(pid);
  await stop();
  await waitUntilGone([pid]);
  return place.lines(`notes-${pid}`);
}

describeIf(LINUX && needsTools('ps', 'setsid')).each([
  ['plain Node', []],
  ['the flag', FLAG],
])('on %s', (_, flags) => {
  const contained = flags.length > 0;
  const printed = async (main) => (await start([...flags, '-e', source(main)]).done).text;

  test.each([
    ['graceful-fs', () => require('graceful-fs').gracefulify(require('node:fs'))],
    ['mock-fs', () => require('mock-fs')({})],
    ['spawn-wrap', () => process.on('exit', require('spawn-wrap')([require.resolve('ms')]))],
  ])('children work after %s', async (_, patch) => {
    const main = async (patch) => {
      const { execFile, execSync } = require('node:child_process');
      const print = process.stdout.write.bind(process.stdout);
      patch();
      const first = execSync('cat; echo $PPID', { input: 'hello ' });
      execFile('sh', ['-c', 'echo again $PPID'], (_, second) => {
        print(`${first}${second}`.replaceAll(process.pid, 'host').replace(/\d+/g, 'keeper'));
      });
    };
    const parent = contained ? 'keeper' : 'host';
    expect(await printed(`() => (${main})(${patch})`)).toBe(`hello ${parent}\nagain ${parent}\n`);
  });

  test('a worker gets the one signal of tree-kill', async () => {
    const place = withApp();
    const { child } = start([...flags, 'app.js'], place);
    expect(await notesAfter(place, () => treeKill(child.pid, 'SIGUSR2'))).toEqual(['SIGUSR2', 'saved']);
  });

  test("and of nodemon's restart", async () => {
    const place = withApp();
    const { child, done } = start(
      [programPath('nodemon'), '--watch', 'none', '--', ...flags, 'app.js'],
      place,
    );
    expect(await notesAfter(place, () => child.stdin.write('rs\n'))).toEqual(['SIGUSR2', 'saved']);
    const pids = await place.pids(2);
    treeKill(child.pid, 'SIGKILL');
    await done;
    await waitUntilGone(pids);
  });

  test('and of concurrently -k', async () => {
    const place = withApp();
    const app = [NODE, ...flags, 'app.js'].map((word) => `'${word}'`).join(' ');
    start([programPath('concurrently'), '-k', `exec ${app}`, 'until [ -e go ]; do sleep 0.05; done'], place);
    expect(await notesAfter(place, () => place.write('go'))).toEqual(['SIGTERM', 'saved']);
  });

  test.each([
    ['NODE_OPTIONS', { NODE_OPTIONS: flags.map((word) => `"${word}"`).join(' ') }],
    ['SPAWN_IN_JOB_EXEMPT', { SPAWN_IN_JOB_EXEMPT: 'pm2' }],
  ])('the daemon of pm2 start lives by %s, and pm2 stop sends its one signal', async (_, more) => {
    const place = withApp();
    const env = { ...more, PM2_DISCRETE_MODE: 'true', PM2_DISABLE_VERSION_CHECK: 'true' };
    const main = ([file, ...args]) =>
      require('node:child_process').execFileSync(file, args, { stdio: 'ignore' });
    const pm2 = (...args) =>
      start([...flags, '-e', source(main, [programPath('pm2'), ...args])], place, env).done;
    const options = contained && !more.NODE_OPTIONS ? [`--node-args=${flags.join(' ')}`] : [];
    try {
      expect(await pm2('start', 'app.js', '--kill-timeout', '20000', ...options)).toEqual({
        code: 0,
        text: '',
      });
      expect(await notesAfter(place, () => pm2('stop', 'app'))).toEqual(['SIGINT', 'saved']);
    } finally {
      await pm2('kill');
    }
  });

  test('Jest finds no open handle', async () => {
    const place = workplace();
    place.write('package.json', '{}');
    const body = () => new Promise((done) => require('node:child_process').exec('sleep 5 >&- 2>&- &', done));
    place.write('one.test.js', `test('a child', ${body})`);
    const jest = path.join(ROOT, 'node_modules', 'jest', 'bin', 'jest.js');
    const { code, text } = await start([...flags, jest, '--detectOpenHandles'], place).done;
    expect([code, text]).toEqual([0, expect.not.stringContaining('open handle')]);
  });

  describe.each(['node-pty', '@lydell/node-pty'])('%s', (name) => {
    beforeAll(() => builtNodePty(packageFolder('node-pty')));

    test('types, resizes, hangs up and fails in its own way', async () => {
      const main = async (name) => {
        const run = (file, args, onData) =>
          new Promise((resolve) => {
            const terminal = require(name).spawn(file, args, { cols: 50, rows: 10 });
            let text = '';
            terminal.onData((data) => onData(terminal, (text += data)));
            terminal.onExit((exit) => resolve([text.replace(terminal.ptsName, 'pts'), exit]));
          });
        const answer = (terminal, text) =>
          text.endsWith('?') && (terminal.resize(60, 20), terminal.write('hi\r'));
        const results = [
          await run('sh', ['-c', 'tty; stty size; printf ?; read a; stty size; exit 3'], answer),
          await run('sh', ['-c', 'printf up; exec sleep 50'], (terminal) => terminal.destroy()),
          await run('no-such-program', [], () => {}),
        ];
        console.log(JSON.stringify(results));
      };
      const { text } = await start([...flags, '-e', source(main, name)]).done;
      expect(JSON.parse(text)).toEqual([
        ['pts\r\n10 50\r\n?hi\r\n20 60\r\n', { exitCode: 3, signal: 0 }],
        ['up', { exitCode: 0, signal: 1 }],
        [expect.stringContaining('execvp(3) failed'), { exitCode: 1, signal: 0 }],
      ]);
    });

    test(`leaves a daemon, which ${contained ? 'ends with' : 'outlives'} the host`, async () => {
      const main = (name) => {
        const line = `setsid sh -c 'echo $$ >pids; exec sleep 50' <&- >&- 2>&- & until [ -s pids ]; do sleep 0.01; done`;
        require(name)
          .spawn('sh', ['-c', line])
          .onExit(() => console.log('exited'));
        process.stdin.resume();
      };
      const place = workplace();
      const { child, stdout, done } = start([...flags, '-e', source(main, name)], place);
      await stdout.match(/exited/);
      const [pid] = noteFixtures(await place.pids(1));
      fixtures.push(pid);
      expect(isRunning(pid)).toBe(true);
      child.stdin.end();
      expect(await done).toEqual({ code: 0, text: 'exited\n' });
      await waitUntil(() => isRunning(pid) !== contained);
    });
  });
});

describeIf(LINUX)('where a terminal of node-pty cannot be a job', () => {
  test('it runs, and one warning says so', async () => {
    const main = () =>
      [1, 2].map(() =>
        require('@lydell/node-pty')
          .spawn('true', [])
          .onExit(() => console.log('ran')),
      );
    const { text } = await start([...FLAG, '-e', source(main)], workplace(), {
      SPAWN_IN_JOB_BINARIES: 'none',
    }).done;
    expect(text.match(/^ran$|those of node-pty/gm)).toEqual(['ran', 'ran', 'those of node-pty']);
  });
});
