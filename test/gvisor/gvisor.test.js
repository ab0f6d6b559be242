// What gVisor does otherwise than Linux. Each test is a host inside the real sandbox.
const { inHost } = require('../support/host');

const RUNSC = [process.env.RUNSC, '--network=none', '--ignore-cgroups', 'do'];
// The shell is the sandbox's first process, and `setsid` gives the host an orphaned process group.
const inSandbox = (main) =>
  inHost(main, null, { wrapper: [...RUNSC, 'sh', '-c', 'setsid "$@"; exit', 'sh'] });

test('a daemon ends with its job, and that is proven', async () => {
  const main = async () => {
    const { cleanup, leftovers } = await require('spawn-in-job').execInJob('setsid sleep 50 &', {
      shell: true,
    });
    return [cleanup, leftovers.length];
  };
  expect(await inSandbox(main)).toEqual(['proven', 1]);
});

test('a process with threads is one member', async () => {
  const main = async () => {
    const source = 'console.log("up"); setTimeout(() => {}, 50_000)';
    const job = require('spawn-in-job').spawnInJob(process.execPath, ['-e', source]);
    await job.waitFor({ output: 'up' });
    const { length } = job.members();
    await job.kill();
    return length;
  };
  expect(await inSandbox(main)).toBe(1);
});

test.each(['stop', 'keep'])('a helper finishes under leftovers: %s', async (leftovers) => {
  const main = `async () => {
    const line = 'exec > >(sleep 1.2; cat); echo hello';
    return (await require('spawn-in-job').execInJob('bash', ['-c', line], { leftovers: '${leftovers}' })).stdout;
  }`;
  expect(await inSandbox(main)).toBe('hello\n');
});

test("the drop-in spares its child's detached work, and stops its leak", async () => {
  const main = async () => {
    const { isRunning, waitUntilGone } = require('./test/support/processes');
    const inner = `for (const detached of [true, false])
        console.log(require('spawn-in-job/child_process').spawn('sleep', ['50'], { detached, stdio: 'ignore' }).pid);
      process.exit()`;
    const outer = `require('spawn-in-job/child_process').spawn(process.execPath, ['-e', process.argv[1]], { stdio: 'inherit' })`;
    const printed = require('node:child_process').execFileSync(process.execPath, ['-e', outer, inner]);
    const [detached, leak] = String(printed).trim().split('\n').map(Number);
    await waitUntilGone([leak]);
    // The outer keeper would have stopped it by now.
    await new Promise((resolve) => setTimeout(resolve, 1500));
    return isRunning(detached);
  };
  expect(await inSandbox(main)).toBe(true);
});

test('the shell notices a prompt', async () => {
  const main = async () => {
    const shell = require('spawn-in-job/shell').createShell();
    const { state } = await shell.run('read -p "Name? " name', { pty: true, waitMs: 20_000 });
    await shell.close();
    return state;
  };
  expect(await inSandbox(main)).toBe('input');
});
