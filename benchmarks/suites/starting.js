// What a new process pays.
const { spawnSync } = require('node:child_process');
const { ROOT, inHost } = require('../../test/support/host');
const { atMost, interleave, timed } = require('../measure');
const { OURS, execaUrl, peerUrl } = require('../tools');

/** Milliseconds from before the tool is loaded until its first command has closed. */
async function firstCommand({ tool, url }) {
  const ways = {
    child_process: () =>
      new Promise((resolve) => require('node:child_process').spawn('/bin/true').on('close', resolve)),
    // Finding any package's entry loads Node's resolver.
    bare: () => require('spawn-in-job/package.json') && ways.child_process(),
    job: () => require('spawn-in-job').spawnInJob('/bin/true').closed,
    hook: () =>
      new (require('spawn-in-job/hooks').HookRunner)().run({ command: 'true' }, { event: 'Any', cwd: '/' }),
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
  const by = (tool, url) => () => inHost(firstCommand, { tool, url });
  const contestants = {
    [OURS]: by('job'),
    'a hook': by('hook'),
    child_process: by('child_process'),
    bare: by('bare'),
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
  const bareFirst = ratio(first, 'bare', 'child_process');
  const [command, bareCommand] = ['spawn-in-job -- true', 'bare'].map((name) =>
    ratio(whole, name, 'node -e 0'),
  );
  return {
    tables: [
      { title: 'A new process', key: 'until', unit: 'ms', rows: { 'its first command has closed': first } },
      { title: 'A whole process', key: 'until', unit: 'ms', rows: { 'it has exited': whole } },
    ],
    targets: [
      atMost(
        'the first job, against child_process',
        ratio(first, OURS, 'child_process'),
        1.5,
        '×',
        bareFirst,
      ),
      atMost('the first job, against tinyexec', ratio(first, OURS, 'tinyexec'), 1, '×'),
      atMost('the first job, against nano-spawn', ratio(first, OURS, 'nano-spawn'), 1, '×'),
      atMost(
        'the first hook, against child_process',
        ratio(first, 'a hook', 'child_process'),
        2,
        '×',
        bareFirst,
      ),
      atMost('the command, against node -e 0', command, 1.4, '×', bareCommand),
    ],
  };
}

module.exports = { starting };
