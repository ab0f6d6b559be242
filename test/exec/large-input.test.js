const { randomBytes } = require('node:crypto');
const { Readable } = require('node:stream');
const { WINDOWS, describeIf } = require('../support/platform');
const { exec, failureOf } = require('./support');

describeIf(!WINDOWS)('input', () => {
  const bytes = randomBytes(5e6);
  test.each([
    ['a Buffer', () => bytes],
    [
      'large and small chunks',
      () => Readable.from([0, 2e6, 2e6 + 9, 3e6].map((at, index, all) => bytes.subarray(at, all[index + 1]))),
    ],
  ])('arrives whole as %s', async (_, input) => {
    expect((await exec('cat', [], { input: input(), encoding: 'buffer' })).stdout.equals(bytes)).toBe(true);
  });

  test.concurrent.each([
    ['is already in the pipe', 2e5, Buffer.alloc(2e5), {}],
    ['is already in the socket', 1e5, Buffer.alloc(1e5), { realPipes: false }],
    ['is one chunk of a stream', 4e6, Readable.from([Buffer.alloc(4e6)]), {}],
  ])('that %s counts as activity while it is read', async (_, total, input, options) => {
    const reader = `while ($n = read(STDIN, $b, ${total / 25})) { $t += $n; select(undef, undef, undef, 0.1) } print $t`;
    const { execInJob } = require('spawn-in-job');
    const { stdout } = await execInJob('perl', ['-e', reader], { input, idleTimeoutMs: 1500, ...options });
    expect(stdout).toBe(`${total}`);
  });

  test('that trickles into a pipe which nobody reads is no activity', async () => {
    const input = new Readable({ read: () => setTimeout(() => input.push('x'), 10) });
    const { result } = await failureOf(exec('sleep', ['50'], { input, idleTimeoutMs: 300 }));
    expect(result.exceeded).toBe('idleTimeoutMs');
  });

  test('that nobody reads does not put off the idle timeout', async () => {
    const { result } = await failureOf(exec('sleep', ['50'], { input: bytes, idleTimeoutMs: 100 }));
    expect(result.exceeded).toBe('idleTimeoutMs');
  });
});
