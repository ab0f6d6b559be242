// What a new process pays.
const { execFileSync, spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { ROOT } = require('../../test/support/host');
const { atMost, interleave, timed } = require('../measure');
const { OURS, execaUrl, peerUrl } = require('../tools');

/** Milliseconds from before the tool is loaded until its first command has closed. */
async function firstCommand({ tool, url, file }) {
  const ways = {
    execFile: () => new Promise((resolve) => require('node:child_process').execFile('/bin/true', resolve)),
    exec: () => require('spawn-in-job').execInJob('/bin/true'),
    job: () => require('spawn-in-job').spawnInJob('/bin/true').closed,
    hook: () =>
      new (require('spawn-in-job/hooks').HookRunner)().run({ command: 'true' }, { event: 'Any', cwd: '/' }),
    async dispatch() {
      const { HookRunner, loadHooks } = require('spawn-in-job/hooks');
      const set = await loadHooks({ projectDir: '/', formats: [], files: [{ file, format: 'claude' }] });
      const call = { event: 'PreToolUse', input: { tool_name: 'Bash' }, cwd: '/' };
      const { results } = await new HookRunner().dispatch(set, call);
      if (results[0]?.outcome !== 'success') throw new Error('The hook did not run');
    },
    tinyexec: async () => (await import(url)).x('/bin/true'),
    'nano-spawn': async () => (await import(url)).default('/bin/true'),
    execa: async () => (await import(url)).execa('/bin/true'),
  };
  const start = process.hrtime.bigint();
  await ways[tool]();
  return Number(process.hrtime.bigint() - start) / 1e6;
}

function wholeProcess(...args) {
  return () =>
    timed(() => {
      const { status, stderr } = spawnSync(process.execPath, args, { cwd: ROOT, encoding: 'utf8' });
      if (status !== 0) throw new Error(`node ${args.join(' ')} failed: ${stderr}`);
    });
}

async function starting({ scale }) {
  // From a file: `node -e` has loaded some of Node's modules by the time that its code runs.
  const script = path.join(ROOT, '.cache', 'first-command.js');
  fs.mkdirSync(path.dirname(script), { recursive: true });
  fs.writeFileSync(script, `(${firstCommand})(JSON.parse(process.argv[2])).then(console.log);`);
  const file = path.join(ROOT, '.cache', 'first-hooks.json');
  const group = { matcher: 'Bash', hooks: [{ type: 'command', command: 'true' }] };
  fs.writeFileSync(file, JSON.stringify({ hooks: { PreToolUse: [group] } }));
  const by = (tool, url) => () =>
    Number(execFileSync(process.execPath, [script, JSON.stringify({ tool, url, file })]));
  const contestants = {
    execInJob: by('exec'),
    spawnInJob: by('job'),
    'a hook': by('hook'),
    'loadHooks and dispatch': by('dispatch'),
    execFile: by('execFile'),
    tinyexec: by('tinyexec', peerUrl('tinyexec')),
    'nano-spawn': by('nano-spawn', peerUrl('nano-spawn')),
    execa: by('execa', execaUrl()),
  };
  const first = await interleave('the first command', contestants, scale(40));
  const programs = {
    'node -e 0': wholeProcess('-e', '0'),
    bare: wholeProcess('-e', "require('child_process').spawn('true', { stdio: 'inherit' })"),
    'spawn-in-job -- true': wholeProcess('dist/cli/main.js', '--', 'true'),
  };
  const whole = await interleave('a whole process', programs, scale(60));
  const ratio = (row, name, against) => row[name].p50 / row[against].p50;
  const [command, bareCommand] = ['spawn-in-job -- true', 'bare'].map((name) =>
    ratio(whole, name, 'node -e 0'),
  );
  const { execFile, tinyexec, 'nano-spawn': nano, execa, ...ours } = first;
  const rows = Object.fromEntries(
    Object.entries(ours).map(([name, own]) => [name, { [OURS]: own, execFile }]),
  );
  Object.assign(rows.execInJob, { tinyexec, 'nano-spawn': nano, execa });
  const { 'spawn-in-job -- true': own, ...others } = whole;
  return {
    tables: [
      { title: 'A new process, until its first command has closed', key: 'through', unit: 'ms', rows },
      {
        title: 'The command, until it has exited',
        key: 'running',
        unit: 'ms',
        rows: { true: { [OURS]: own, ...others } },
      },
    ],
    targets: [
      atMost('the first execInJob, against execFile', ratio(first, 'execInJob', 'execFile'), 1.45, '×'),
      atMost('the first execInJob, against tinyexec', ratio(first, 'execInJob', 'tinyexec'), 1, '×'),
      atMost('the first execInJob, against nano-spawn', ratio(first, 'execInJob', 'nano-spawn'), 1, '×'),
      atMost('the first spawnInJob, against execFile', ratio(first, 'spawnInJob', 'execFile'), 2.55, '×'),
      atMost('the first hook, against execFile', ratio(first, 'a hook', 'execFile'), 2.1, '×'),
      atMost(
        'the first loadHooks and dispatch, against execFile',
        ratio(first, 'loadHooks and dispatch', 'execFile'),
        4,
        '×',
      ),
      atMost('the command, against node -e 0', command, 1.6, '×', bareCommand),
    ],
  };
}

module.exports = { starting };
