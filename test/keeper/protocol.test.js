const { constants } = require('node:os');
const fc = require('fast-check');
const { decode, encodeSpawn } = require('../../dist/backends/keeper/protocol');

fc.configureGlobal({ seed: 1, numRuns: 300 });

const field = fc.string({ unit: 'binary' }).map((text) => text.replaceAll('\0', ''));
const pid = fc.integer({ min: 1, max: 2 ** 22 });
const amount = fc.maxSafeNat();
const CENSUSES = ['members', 'leftovers', 'gone', 'released'];
const NAMES = [...CENSUSES, 'ready', 'forked', 'started', 'failed', 'stop', 'kill', 'escalation', 'give-up'];
const encode = (fields) => `${fields.join('\0')}\0`;

/** Every value of each name. */
function readSpawn(message) {
  const [name, ...fields] = message.split('\0');
  expect([name, fields.pop()]).toEqual(['spawn', '']);
  const values = { cwd: [], env: [] };
  for (const [, key, value] of fields.map((text) => text.match(/^(\w+)=(.*)$/s)))
    (values[key] ??= []).push(value);
  return values;
}

const member = fc.record({ pid, ppid: pid, name: field, residentBytes: amount, cpuMicros: amount });
const rowOf = ({ pid, ppid, name, residentBytes, cpuMicros }) => [pid, ppid, name, residentBytes, cpuMicros];

test('a census comes back whole, whatever its members are named', () => {
  const property = (type, cpuMicros, peak, members) => {
    expect(decode(encode([type, cpuMicros, peak, ...members.flatMap(rowOf)]))).toEqual({
      type,
      census: {
        byHost: false,
        members: members.map(({ cpuMicros, ...rest }) => ({ ...rest, cpuMs: cpuMicros / 1000 })),
        finishedCpuMs: cpuMicros / 1000,
        finishedPeakBytes: peak,
      },
    });
  };
  fc.assert(fc.property(fc.constantFrom(...CENSUSES), amount, amount, fc.array(member), property));
});

test('a census that is cut anywhere gives only members that it holds in full', () => {
  const property = (members, cut) => {
    const whole = encode(['members', 0, 0, ...members.flatMap(rowOf)]);
    const found = decode(whole.slice(0, cut % whole.length))?.census.members ?? [];
    expect(found.length).toBeLessThan(members.length);
    expect(found).toEqual(decode(whole).census.members.slice(0, found.length));
  };
  fc.assert(fc.property(fc.array(member, { minLength: 1 }), fc.nat(), property));
});

test('an exit has a code or a signal, never both or neither', () => {
  const property = (code, signal) => {
    const message = decode(encode(['exit', code, signal]));
    const { exitCode, signalCode } = message.exit;
    expect(exitCode).toBe(signal === 0 ? code : null);
    expect(signalCode && (constants.signals[signalCode] ?? Number(signalCode.slice(3)))).toBe(signal || null);
  };
  fc.assert(fc.property(fc.nat(255), fc.nat(64), property));
});

test('any text decodes to the message that its first field names, or to nothing', () => {
  const name = fc.oneof(fc.constantFrom(...NAMES, '__proto__', 'constructor'), field);
  const rest = fc.array(fc.oneof(field, fc.double(), fc.integer()));
  const property = (name, rest) => {
    expect(decode(encode([name, ...rest]))?.type).toBe(NAMES.includes(name) ? name : undefined);
    expect(decode(name)).toBeUndefined();
  };
  fc.assert(fc.property(name, rest, property));
});

describe('a spawn message', () => {
  const command = fc.record({
    file: field,
    argv0: field,
    args: fc.array(field),
    cwd: fc.option(field, { nil: undefined }),
    env: fc.dictionary(field, field),
    stdio: fc.array(fc.constantFrom('pipe', 'ignore', 7), { minLength: 3 }),
    terminal: fc.boolean(),
  });
  const plan = { leftovers: 'stop', onHostExit: 'kill', timeoutMs: 0, graceMs: 0, stopSignal: 'SIGTERM' };

  test('keeps each argument and variable in its own field, whatever it holds', () => {
    const property = (command) => {
      const { cwd, stdio, file, arg, env } = readSpawn(encodeSpawn('subreaper', command, plan));
      expect([cwd[0], ...stdio, ...file]).toEqual([
        command.cwd,
        expect.stringMatching(/^111[01]*$/),
        command.file,
      ]);
      expect(stdio[0]).toHaveLength(command.stdio.length);
      expect(arg).toEqual([command.argv0, ...command.args]);
      expect(env).toEqual(Object.entries(command.env).map((pair) => pair.join('=')));
    };
    fc.assert(fc.property(command, property));
  });

  test('gives any time that the options allow as an integer that the keeper reads, and never a shorter one', () => {
    const { toPlan } = require('../../dist/job/options');
    const property = (command, ms) => {
      let allowed;
      try {
        allowed = toPlan({ timeoutMs: ms, graceMs: ms });
      } catch {
        fc.pre(false);
      }
      const { timeoutMs, graceMs } = readSpawn(encodeSpawn('subreaper', command, allowed));
      for (const text of [timeoutMs[0], graceMs[0]]) {
        expect(text).toMatch(/^\d+$/);
        expect(BigInt(text) < 2n ** 63n).toBe(true);
        expect(Number(text)).toBeGreaterThanOrEqual(Math.min(ms, Number.MAX_SAFE_INTEGER));
      }
    };
    fc.assert(fc.property(command, fc.double({ min: 0 }), property));
  });
});
