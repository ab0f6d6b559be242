const { Readable } = require('node:stream');
const { capabilities, spawnInJob } = require('spawn-in-job');
const { inHost } = require('../support/host');
const { MECHANISMS, WINDOWS } = require('../support/platform');

function thrownBy(act) {
  try {
    return act();
  } catch (error) {
    return error;
  }
}

test.each([
  [{ timeoutMs: NaN }, /timeoutMs.*NaN/],
  [{ timeout: -1 }, /timeout .*-1/],
  [{ timeoutMs: '5s' }, /timeoutMs.*'5s'/],
  [{ graceMs: Infinity }, /graceMs.*Infinity/],
  [{ confirmMs: -5 }, /confirmMs.*-5/],
  [{ leftovers: 'save' }, /leftovers.*'release'.*'save'/],
  [{ onHostExit: true }, /onHostExit.*true/],
  [{ stopSignal: 'SIGNOPE' }, /stopSignal.*'SIGNOPE'/],
  [{ killSignal: 0 }, /killSignal.*0/],
  [{ detached: true }, /detached.*onHostExit/],
  [{ mechanism: 'cgroup' }, /mechanism.*'cgroup'/],
  [
    { mechanism: WINDOWS ? 'subreaper' : 'job-object' },
    /mechanism '.*' is unavailable: it does not exist on/,
  ],
  [{ cwd: 'a\0b' }, /cwd.*NUL/],
  [{ env: { TOKEN: 'secret\0' } }, /^env.*NUL(?!.*secret).*TOKEN/],
  [{ env: 'A=1' }, /env.*'A=1'/],
  [{ argv0: 5 }, /argv0.*5/],
  [{ shell: 1 }, /shell.*1/],
  [{ uid: 1.5 }, /uid.*1\.5/],
  [{ terminal: 'yes' }, /terminal.*'yes'/],
  [{ signal: {} }, /signal.*AbortSignal/],
  [{ serialization: 'xml' }, /serialization.*'xml'/],
  [{ stdio: 'ipc' }, /stdio.*'ipc'/],
  [{ stdio: ['pipe', 'file'] }, /stdio\[1\].*'file'/],
  [{ stdio: [Readable.from([])] }, /stdio\[0\]/],
  [{ stdio: ['ipc', 'ipc'] }, /one 'ipc'/],
])('a wrong option throws at once and is named (%#)', (options, message) => {
  const error = thrownBy(() => spawnInJob('never-started', [], options));
  expect(error.message).toMatch(message);
  expect(error.code).toMatch(/^ERR_/);
});

test.each([
  [[''], /command/],
  [[5], /command.*5/],
  [['a\0b'], /command.*NUL/],
  [['echo', ['fine', 'a\0b']], /args\[1\].*NUL/],
  [['echo', 'hello'], /args.*array.*'hello'/],
  [['echo', [], 'quiet'], /options.*'quiet'/],
])('wrong arguments %j throw at once', (args, message) => {
  expect(() => spawnInJob(...args)).toThrow(message);
});

test("a job's methods refuse wrong arguments, and leave it running", async () => {
  const job = spawnInJob(process.execPath, ['-e', 'setTimeout(() => {}, 50000)']);
  expect(() => job.kill('SIGTERM')).toThrow(/signal\(\)/);
  expect(() => job.signal('SIGNOPE')).toThrow(/SIGNOPE/);
  expect(() => job.terminate({ graceMs: NaN })).toThrow(/graceMs.*NaN/);
  expect(job.isAlive()).toBe(true);
  await job.kill();
});

test('args may be left out', async () => {
  expect((await spawnInJob('exit 4', { shell: true }).closed).exitCode).toBe(4);
});

test("capabilities() names this system's best mechanism", () => {
  const containsDaemons = MECHANISMS[0] !== 'watched-group';
  expect(capabilities()).toEqual({
    mechanism: MECHANISMS[0],
    containsDaemons,
    containsTerminalJobs: containsDaemons,
    limits: process.platform === 'win32' ? 'enforced' : 'sampled',
    endsOnHostKill: true,
  });
});

test('importing loads no addon', async () => {
  const loads = await inHost(async () => {
    let count = 0;
    const { dlopen } = process;
    process.dlopen = (...args) => (count++, dlopen(...args));
    const library = require('spawn-in-job');
    const atImport = count;
    library.capabilities();
    return [atImport, count];
  });
  expect(loads).toEqual([0, 1]);
});

test('without binaries it falls back, warns once and says why', async () => {
  const env = { ...process.env, SPAWN_IN_JOB_BINARIES: 'none' };
  const result = await inHost(
    async (best) => {
      const { capabilities, spawnInJob } = require('spawn-in-job');
      const warnings = [];
      process.on('warning', (warning) => warnings.push(warning.code));
      const run = (options) => spawnInJob('exit 4', { shell: true, ...options }).closed;
      const codes = [(await run()).exitCode, (await run()).exitCode];
      const named = await Promise.resolve({ mechanism: best })
        .then(run)
        .catch((error) => error.code);
      return { ...capabilities(), warnings, codes, named };
    },
    MECHANISMS[0],
    { env },
  );
  expect(result).toMatchObject({
    mechanism: MECHANISMS.at(-1),
    containsDaemons: false,
    endsOnHostKill: false,
  });
  expect(result).toMatchObject({
    warnings: ['SPAWN_IN_JOB_DEGRADED'],
    codes: [4, 4],
    named: 'ERR_MECHANISM_UNAVAILABLE',
  });
  expect(result.degradedBecause).toMatch(/SPAWN_IN_JOB_BINARIES/);
});
