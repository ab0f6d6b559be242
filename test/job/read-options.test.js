const { spawnInJob } = require('spawn-in-job');
const { readOptions } = require('../../dist/support/read-options');
const { inHost } = require('../support/host');

const known = ['timeoutMs', 'graceMs', 'leftovers', 'uid', 'shell'];

function warningsOf(given) {
  const warnings = [];
  readOptions('options', given, {
    known,
    mistaken: { deadline: 'timeoutMs' },
    warn: (line) => warnings.push(line),
  });
  return warnings;
}

test.each([
  ['timeout', 'timeoutMs'],
  ['timeout_ms', 'timeoutMs'],
  ['TimeoutMS', 'timeoutMs'],
  ['timeotuMs', 'timeoutMs'],
  ['graseMs', 'graceMs'],
  ['leftover', 'leftovers'],
  ['shel', 'shell'],
  ['deadline', 'timeoutMs'],
])('%s is taken for a slip, and the warning names %s', (slip, meant) => {
  expect(warningsOf({ [slip]: 1 })).toEqual([`Ignored "${slip}" in options: did you mean '${meant}'?`]);
});

test.each([
  { label: 1 },
  { pid: 1 },
  { constructor: 1 },
  { timeout: undefined },
  { timeout: 1, timeoutMs: 1000 },
])('%j is an extra, and passes in silence', (given) => expect(warningsOf(given)).toEqual([]));

test('a class, a set of defaults and a proxy hand their options down', () => {
  class Options {
    get uid() {
      return 1;
    }
  }
  const proxy = new Proxy({}, { has: (_, key) => key === 'uid', get: () => 1 });
  for (const given of [new Options(), Object.create({ uid: 1 }), proxy]) {
    expect({ ...readOptions('options', given, { known }) }).toEqual({ uid: 1 });
  }
});

test('a misspelt job option warns once, and the job runs', async () => {
  const result = await inHost(async () => {
    const warnings = [];
    process.on('warning', ({ code, message }) => warnings.push([code, message]));
    const run = () => require('spawn-in-job').spawnInJob(process.execPath, ['-v'], { grace: 5 }).closed;
    return [(await run()).exitCode, (await run()).exitCode, warnings];
  });
  const warning = ['SPAWN_IN_JOB_UNKNOWN_OPTION', `Ignored "grace" in options: did you mean 'graceMs'?`];
  expect(result).toEqual([0, 0, [warning]]);
});

test.each([{ lingerMs: -1 }, { lingerMs: '1s' }, { stopOrder: 'children-first' }])(
  '%j is refused by name',
  (options) => {
    expect(() => spawnInJob('true', options)).toThrow(new RegExp(`^${Object.keys(options)[0]} must be`));
  },
);
