const { spawnSync } = require('node:child_process');
const { ROOT, inHost } = require('../../test/support/host');
const { atMost, interleave, timed } = require('../measure');
const { OURS } = require('../tools');

const FLAG = 'spawn-in-job/register';

function timeNode(...args) {
  return timed(() => {
    const { status, stderr } = spawnSync(process.execPath, args, { cwd: ROOT });
    if (status !== 0) throw new Error(`node ${args.join(' ')} failed: ${stderr}`);
  });
}

async function callsInHost(rounds) {
  const { interleave, timed } = require('./benchmarks/measure');
  const modules = {
    'spawn-in-job': require('spawn-in-job/child_process'),
    child_process: require('node:child_process'),
  };
  const race = (call) => {
    const contestants = Object.entries(modules).map(([name, module]) => [
      name,
      () => timed(() => call(module)),
    ]);
    return interleave('', Object.fromEntries(contestants), rounds);
  };
  return {
    'execFile of /bin/true': await race(({ execFile }) => new Promise((done) => execFile('/bin/true', done))),
    'execFileSync of /bin/true': await race(({ execFileSync }) => execFileSync('/bin/true')),
  };
}

async function register({ scale }) {
  const starts = (label, ours, plain, bare) =>
    interleave(
      label,
      {
        [OURS]: () => timeNode(...ours),
        child_process: () => timeNode(...plain),
        ...(bare && { bare: () => timeNode(...bare) }),
      },
      scale(60),
    );
  const once = ['-e', "child_process.execFileSync('/bin/true')"];
  const rows = {
    'node -e 0, with --require': await starts(
      '--require',
      ['--require', FLAG, '-e', '0'],
      ['-e', '0'],
      // Finding any package's entry loads Node's resolver.
      ['--require', 'spawn-in-job/package.json', '-e', '0'],
    ),
    'the same, by its path': await starts(
      'by path',
      ['--require', require.resolve(FLAG), '-e', '0'],
      ['-e', '0'],
    ),
    // Any --import starts Node's module loader, so the other side imports something too.
    'node -e 0, with --import': await starts(
      '--import',
      ['--import', FLAG, '-e', '0'],
      ['--import', 'node:path', '-e', '0'],
    ),
    'a program that spawns once': await starts('one spawn', ['--require', FLAG, ...once], once),
    ...(await inHost(callsInHost, scale(500))),
  };
  const idle = rows['node -e 0, with --require'];
  const ratio = (name) => idle[name].p50 / idle.child_process.p50;
  return {
    tables: [{ title: 'The flag, and the drop-in functions', key: 'what', unit: 'ms', rows }],
    targets: [atMost('node -e 0 under --require', ratio(OURS), 1.1, '×', ratio('bare'))],
  };
}

module.exports = { register };
