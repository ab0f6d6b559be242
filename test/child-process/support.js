const { execFile } = require('node:child_process');
const path = require('node:path');
const { promisify } = require('node:util');
const { compiled } = require('../support/compile');
const { ROOT, startHost } = require('../support/host');
const { LINUX, MECHANISMS: ALL, WINDOWS } = require('../support/platform');

/** `'responsibility'` is used only when it is named, which a program under the flag cannot do. */
const MECHANISMS = ALL.filter((mechanism) => mechanism !== 'responsibility');

/** The shim for macOS reaches each Node through this variable too. */
const withNodeOptions = (options) => ({ NODE_OPTIONS: `${process.env.NODE_OPTIONS ?? ''} ${options}` });

/** How to start a host in which `mechanism` is the best there is: a program under the flag names none. */
function limitedTo(mechanism) {
  if (mechanism === MECHANISMS[0]) return { wrapper: [], env: process.env };
  const env = { ...process.env, NODE_NO_WARNINGS: '1' };
  if (LINUX && mechanism === 'watched-group') {
    return { wrapper: [compiled(path.join(ROOT, 'test', 'faults', 'refuse.c')), 'EPERM', 'subreaper'], env };
  }
  return { wrapper: [], env: { ...env, SPAWN_IN_JOB_BINARIES: 'none' } };
}

const FLAG = ['--require', 'spawn-in-job/register'];
const OBSERVING_MS = 180_000;
/** Node marks the low descriptors that it inherits as close-on-exec, but not one this high. */
const INHERITING = LINUX ? ['bash', '-c', 'exec "$@" 99</dev/null', 'bash'] : [];

/** What each scenario sees in a new host. */
async function observe({
  module = 'node:child_process',
  flags = [],
  mechanism = MECHANISMS[0],
  node = process.execPath,
  cwd = ROOT,
}) {
  const { wrapper, env } = limitedTo(mechanism);
  const script = path.join(__dirname, 'fixtures', 'observe.js');
  const [file, ...args] = [...INHERITING, ...wrapper, node, ...flags, script, module];
  return JSON.parse((await promisify(execFile)(file, args, { cwd, env, timeout: OBSERVING_MS })).stdout);
}

const TREE = path.join(ROOT, 'test', 'fixtures', 'tree.js');

/**
 * Roots that start one member and print "pid N" twice: for themselves, and then for it. One waits; the other exits
 * and leaves the member, which holds no pipe of the host's.
 */
const TREES = WINDOWS
  ? { waits: [process.execPath, [TREE, 'plain']], leaves: [process.execPath, [TREE, '--exit', 'plain']] }
  : {
      waits: ['sh', ['-c', 'sleep 60 >&- 2>&- & printf "pid %s\\n" $$ $!; wait']],
      leaves: ['sh', ['-c', 'sleep 60 >&- 2>&- & printf "pid %s\\n" $$ $!']],
    };

/** Runs `main(TREES)` under the flag, in a session that has no terminal, whatever the tests run in. */
function startRegistered(main, mechanism = MECHANISMS[0], data = {}) {
  const { wrapper, env } = limitedTo(mechanism);
  const source = `(data) => (require('spawn-in-job/register'), (${main})(data))`;
  return startHost(source, { ...TREES, ...data }, { wrapper, env, detached: !WINDOWS });
}

module.exports = {
  FLAG,
  MECHANISMS,
  OBSERVING_MS,
  TREES,
  limitedTo,
  observe,
  startRegistered,
  withNodeOptions,
};
