import assert, { AssertionError } from 'node:assert';
import { assertNoLeaks } from 'spawn-in-job/testing';

const options = { shell: true, timeoutMs: 50_000, graceMs: 10 };
const result = await assertNoLeaks('echo out&& echo err>&2&& exit 3', options);
assert.deepStrictEqual([result.stdout.trim(), result.stderr.trim(), result.exitCode], ['out', 'err', 3]);

// On Windows, Node ends its children with itself unless they are detached.
const LEAKS = `const options = { stdio: 'ignore', detached: process.platform === 'win32' };
  const child = child_process.spawn(process.execPath, ['-e', 'setTimeout(() => {}, 50_000)'], options);
  child.unref();
  console.log(String(child.pid))`;
await assert.rejects(
  assertNoLeaks(process.execPath, ['-e', LEAKS], { graceMs: 10 }),
  (error: { result: typeof result }) => {
    const { leftovers, stdout } = error.result;
    return error instanceof AssertionError && leftovers.some(({ pid }) => pid === Number(stdout));
  },
);
console.log('done');
