// The package's folder is removed or upgraded under a running host.
const fs = require('node:fs');
const path = require('node:path');
const { ROOT, inHost } = require('../support/host');
const { WINDOWS, testIf } = require('../support/platform');
const { scratchFolder } = require('../support/scratch');
const { eachMechanism } = require('./harness');

/** An installation that a test may remove. */
function copyOfPackage() {
  const root = path.join(scratchFolder(), 'package');
  const binaries = path.dirname(require('../../dist/addon/load').loadBinaries().keeperPath);
  fs.cpSync(path.join(ROOT, 'dist'), path.join(root, 'dist'), { recursive: true });
  const filter = (file) => file === binaries || /(\.node|job-keeper)$/.test(file);
  fs.cpSync(binaries, path.join(root, 'build/Release'), { recursive: true, filter });
  fs.copyFileSync(path.join(ROOT, 'package.json'), path.join(root, 'package.json'));
  fs.symlinkSync(path.join(ROOT, 'node_modules'), path.join(root, 'node_modules'));
  return root;
}

eachMechanism(({ mechanism }) => {
  // Windows does not let go of an addon that is loaded.
  testIf(!WINDOWS).each(['removed', 'upgraded'])('guards still deny once the package is %s', async (fate) => {
    const [root, TMPDIR] = [copyOfPackage(), scratchFolder()];
    const seen = await inHost(
      async ({ mechanism, root, fate }) => {
        const fs = require('node:fs');
        const { HookRunner, loadHooks } = require(`${root}/dist/hooks`);
        const runner = new HookRunner({ mechanism, survivingEvents: ['End'] });
        const hooks = { PreToolUse: [{ hooks: [{ type: 'command', command: 'echo no >&2; exit 2' }] }] };
        const file = `${root}/settings.json`;
        fs.writeFileSync(file, JSON.stringify({ hooks }));
        const set = await loadHooks({ projectDir: root, formats: [], files: [{ file, format: 'claude' }] });
        const files = ['dist', 'build'].flatMap((top) =>
          fs.readdirSync(`${root}/${top}`, { recursive: true }).map((name) => `${root}/${top}/${name}`),
        );
        for (const file of files.filter((name) => fs.statSync(name).isFile())) {
          fs.rmSync(file);
          if (fate === 'upgraded') fs.writeFileSync(file, 'another release', { mode: 0o755 });
        }
        const guard = await runner.dispatch(set, { event: 'PreToolUse', cwd: '/' });
        // As a cleaner of old files does.
        const { TMPDIR } = process.env;
        for (const name of fs.readdirSync(TMPDIR)) fs.rmSync(`${TMPDIR}/${name}`, { recursive: true });
        const surviving = await runner.run({ command: 'true' }, { event: 'End', cwd: '/' });
        return [guard.decision, guard.reason, surviving.outcome];
      },
      { mechanism, root, fate },
      { env: { ...process.env, TMPDIR, SPAWN_IN_JOB_BINARIES: '' } },
    );
    expect([...seen, fs.readdirSync(TMPDIR)]).toEqual(['deny', 'no', 'background', []]);
  });
});

testIf(!WINDOWS)(
  'a host whose first job was collected gets a child once the package is removed',
  async () => {
    const seen = await inHost(
      async (root) => {
        const { execInJob, spawnInJob } = require(`${root}/dist`);
        await execInJob('true');
        require('node:fs').rmSync(root, { recursive: true });
        return require('node:stream/consumers').text(spawnInJob('echo', ['still here']).child.stdout);
      },
      copyOfPackage(),
      { env: { ...process.env, SPAWN_IN_JOB_BINARIES: '' } },
    );
    expect(seen).toBe('still here\n');
  },
);

testIf(!WINDOWS)(
  'without the binaries, a guard runs on the fallback once the package is removed',
  async () => {
    const seen = await inHost(
      async (root) => {
        require('node:fs').rmSync(`${root}/build`, { recursive: true });
        const { HookRunner } = require(`${root}/dist/hooks`);
        require('node:fs').rmSync(root, { recursive: true });
        const warned = require('node:events').once(process, 'warning');
        const { decision } = await new HookRunner().run(
          { command: 'exit 2' },
          { event: 'PreToolUse', cwd: '/' },
        );
        return [decision, (await warned)[0].code];
      },
      copyOfPackage(),
      { env: { ...process.env, SPAWN_IN_JOB_BINARIES: '' } },
    );
    expect(seen).toEqual(['deny', 'SPAWN_IN_JOB_DEGRADED']);
  },
);
