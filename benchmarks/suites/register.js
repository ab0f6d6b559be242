const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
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

/** The arguments of a Jest run with two workers, whose four test files each start three children. */
function jestRun() {
  const rootDir = path.join(ROOT, '.cache', 'jest-run');
  const source = `const { execSync } = require('node:child_process');
    test.each(['a', 'b', 'c'])('%s', (word) => expect(String(execSync('printf ' + word))).toBe(word));`;
  fs.mkdirSync(rootDir, { recursive: true });
  for (const name of 'abcd') fs.writeFileSync(path.join(rootDir, `${name}.test.js`), source);
  // With a cache Jest would learn that the tests are quick, and start no worker.
  const config = JSON.stringify({ rootDir, transform: {}, cache: false, maxWorkers: 2 });
  return [require.resolve('jest/bin/jest'), '--config', config];
}

async function register({ scale }) {
  const starts = (label, ours, plain, bare, rounds = 60) =>
    interleave(
      label,
      {
        [OURS]: () => timeNode(...ours),
        child_process: () => timeNode(...plain),
        ...(bare && { bare: () => timeNode(...bare) }),
      },
      scale(rounds),
    );
  const once = ['-e', "child_process.execFileSync('/bin/true')"];
  const jest = jestRun();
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
    'Jest, with two workers': await starts('Jest', ['--require', FLAG, ...jest], jest, undefined, 10),
    ...(await inHost(callsInHost, scale(500))),
  };
  const ratio = (label, name = OURS) => rows[label][name].p50 / rows[label].child_process.p50;
  const idle = 'node -e 0, with --require';
  return {
    tables: [{ title: 'The flag, and the drop-in functions', key: 'what', unit: 'ms', rows }],
    targets: [
      atMost('node -e 0 under --require', ratio(idle), 1.1, '×', ratio(idle, 'bare')),
      atMost("the drop-in's execFile", ratio('execFile of /bin/true'), 1.5, '×'),
      atMost('Jest under the flag', ratio('Jest, with two workers'), 1.2, '×'),
    ],
  };
}

module.exports = { register };
