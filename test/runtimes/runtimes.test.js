const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { APP } = require('../package/support/packed');
const { CONTAINED, PROGRAMS, resultOf, writeProgram } = require('../package/support/program');
const { allFronts, fallenFronts, writeFronts } = require('../package/support/fronts');
const { watchOutput } = require('../support/output');
const { testIf } = require('../support/platform');
const { isRunning, waitUntil, waitUntilGone } = require('../support/processes');
const { RUNTIMES } = require('./provision');

const env = { DO_NOT_TRACK: '1', DENO_NO_UPDATE_CHECK: '1' };

/** A program that prints what `main` returns. `main` travels as source text, so it can use nothing around it. */
function programOf(main) {
  const file = path.join(fs.mkdtempSync(path.join(APP, 'runtime-')), 'main.cjs');
  const textOf = (stream) => require('node:stream/consumers').text(stream);
  const tools = `{ ...require('spawn-in-job'), textOf: ${textOf}, node: ${JSON.stringify(process.execPath)} }`;
  fs.writeFileSync(file, `(${main})(${tools}).then((value) => console.log(JSON.stringify({ value })));`);
  return file;
}

describe.each(Object.keys(RUNTIMES))('%s', (runtime) => {
  let command;
  beforeAll(() => {
    command = RUNTIMES[runtime]();
  });

  function valueOf(main) {
    const { value, stderr } = resultOf(programOf(main), { command, env });
    expect(stderr).toBe('');
    return value;
  }

  test.each(PROGRAMS)('ends a daemon from %s', (name) => {
    expect(resultOf(writeProgram(APP, name), { command, env })).toEqual(CONTAINED);
  });

  test('carries stdin, stdout, stderr and an extra pipe, and gives the root no other descriptor', () => {
    const value = valueOf(async ({ spawnInJob, textOf }) => {
      const script = 'wc -c; ls /proc/$$/fd; echo two >&2; echo three >&3; exit 7';
      const job = spawnInJob('sh', ['-c', script], { stdio: ['pipe', 'pipe', 'pipe', 'pipe'] });
      job.child.stdin.end(Buffer.alloc(1_000_000));
      return [...(await Promise.all(job.child.stdio.slice(1).map(textOf))), (await job.closed).exitCode];
    });
    expect(value).toEqual(['1000000\n0\n1\n2\n3\n', 'two\n', 'three\n', 7]);
  });

  test('takes ref() at any moment around the exit of a child that the runtime started', () => {
    const value = valueOf(async ({ spawnInJob }) => {
      const codes = [];
      for (const mechanism of Array(10).fill(['subreaper', 'watched-group', 'process-group']).flat()) {
        const job = spawnInJob('sh', ['-c', 'exit 7'], { mechanism, stdio: Array(4).fill('pipe') });
        const timer = setInterval(() => [job.unref(), job.ref()], 0);
        codes.push((await job.closed).exitCode);
        clearInterval(timer);
      }
      return codes;
    });
    expect(value).toEqual(Array(30).fill(7));
  });

  test('runs a command with input and merged output, and waits for output and a port', () => {
    const value = valueOf(async ({ execInJob, spawnInJob, textOf, node }) => {
      const script = 'cat; echo 2 >&2; echo 3; echo 4 >&2; head -c 3000000 /dev/zero; echo end';
      const options = { input: '1\n', mergeStderr: true, maxBuffer: 16, overflow: 'keep-ends' };
      const { stdout } = await execInJob('sh', ['-c', script], options);
      const serve =
        'net.createServer().listen(0, "127.0.0.1", function () { console.log(this.address().port) })';
      const job = spawnInJob(node, ['-e', `process.stderr.write(Buffer.alloc(3e6), () => ${serve})`]);
      const port = await job.waitFor({ port: 'any' }, { timeoutMs: 20_000 });
      await job.waitFor({ output: `${port}\n` }, { timeoutMs: 20_000 });
      const later = textOf(job.child.stdout);
      await job.kill();
      return [stdout, Number(await later) === port];
    });
    expect(value).toEqual(['1\n2\n3\n4\n\0\0\0\0end\n', true]);
  });

  test('exchanges messages with a Node child', () => {
    const value = valueOf(async ({ spawnInJob, node }) => {
      const echo = 'process.once("message", (n) => process.send(n + 1, () => process.disconnect()))';
      const job = spawnInJob(node, ['-e', echo], { stdio: ['ignore', 'inherit', 'inherit', 'ipc'] });
      job.child.send(1);
      return [
        await new Promise((resolve) => job.child.once('message', resolve)),
        (await job.closed).exitCode,
      ];
    });
    expect(value).toEqual([2, 0]);
  });

  test('reports a timeout, a synchronous kill and a missing command, with each mechanism', () => {
    const value = valueOf(async ({ spawnInJob }) => {
      const reports = [];
      for (const mechanism of ['subreaper', 'watched-group', 'process-group']) {
        const timed = spawnInJob('sleep', ['50'], { mechanism, timeoutMs: 20 });
        const killed = spawnInJob('sleep', ['50'], { mechanism });
        killed.killSync();
        const missing = spawnInJob('no-such-command', { mechanism });
        reports.push([
          (await timed.closed).reason,
          (await killed.closed).signalCode,
          (await missing.closed).error.code,
        ]);
      }
      return reports;
    });
    expect(value).toEqual(Array(3).fill(['timeout', 'SIGKILL', 'ENOENT']));
  });

  test("has a kept terminal's output by its exit, however little its other threads run", () => {
    const value = valueOf(async ({ execInJob }) => {
      const starve = `taskset -acp "$(taskset -cp $0 | grep -o '[0-9]*$')" $0
        for each in $(ls /proc/$0/task); do [ $each = $0 ] || chrt -i -p 0 $each; done`;
      await execInJob('sh', ['-c', starve, `${process.pid}`], { reject: false });
      const texts = new Set();
      for (let round = 0; round < 60; round++) {
        const terminal = require('spawn-in-job/pty').spawn('sh', [
          '-c',
          `trap '' HUP; sleep 50 & printf said`,
        ]);
        const seen = { text: '', exited: false };
        terminal.onData((data) => (seen.text += data));
        terminal.onExit(() => (seen.exited = true));
        // Each call hears the keeper's news, without the thread that watches descriptors.
        while (!seen.exited && terminal.job.signal('SIGCONT')) await new Promise(setImmediate);
        texts.add(seen.text);
        await terminal.job.kill();
      }
      return [...texts];
    });
    expect(value).toEqual(['said']);
  });

  const frontsWith = (more) => resultOf(writeFronts(APP), { command, env: { ...env, ...more } });
  const unsupported = { Bun: ['drop-in'], Deno: ['drop-in', 'worker-termination'] }[runtime];

  test('serves every front, and says what it cannot', () => {
    expect(frontsWith()).toEqual(allFronts(unsupported));
  });

  test('without the binaries, a guard reads /dev/stdin and writes /dev/stderr, and a hook survives', () => {
    expect(frontsWith({ SPAWN_IN_JOB_BINARIES: 'none' })).toEqual(fallenFronts(/'none'/, unsupported));
  });

  test.each(['', 'none'])('exits before its surviving hook does, with the binaries %j', async (binaries) => {
    const file = programOf(async () => {
      const runner = new (require('spawn-in-job/hooks').HookRunner)({ survivingEvents: ['End'] });
      const hook = { command: 'until [ -e go ]; do sleep 0.05; done; cat >heard', timeoutMs: 50_000 };
      return (await runner.run(hook, { event: 'End', input: 'bye', cwd: __dirname })).outcome;
    });
    const [go, heard] = ['go', 'heard'].map((name) => path.join(file, '..', name));
    const { value } = resultOf(file, { command, env: { ...env, SPAWN_IN_JOB_BINARIES: binaries } });
    expect(value).toBe('background');
    fs.writeFileSync(go, '');
    await waitUntil(() => fs.existsSync(heard) && fs.readFileSync(heard, 'utf8') === 'bye', 'the hook');
  });

  test('leaves no child and no descriptor behind its jobs', () => {
    const value = valueOf(async ({ spawnInJob }) => {
      const fs = require('node:fs');
      const count = () => fs.readdirSync('/proc/self/fd').length;
      await spawnInJob('true').closed;
      const before = count();
      for (let round = 0; round < 30; round++) await spawnInJob('true').closed;
      const children = () => fs.readFileSync(`/proc/self/task/${process.pid}/children`, 'utf8');
      // The last keeper is reaped after its report.
      for (let round = 0; round < 1000 && children(); round++) await new Promise((go) => setTimeout(go, 10));
      return { children: children(), more: count() - before };
    });
    expect(value.children).toBe('');
    // A runtime may close the last job's pipes a little later.
    expect(value.more).toBeLessThan(10);
  });

  test.each([
    ['is killed', (host) => host.kill('SIGKILL')],
    ['ends by itself, having called unref', (host) => host.stdin.end()],
  ])('takes a daemon with it when it %s', async (_, end) => {
    const file = programOf(async ({ spawnInJob }) => {
      const script = `(setsid sh -c 'echo pid $$; exec sleep 50' &); echo pid $$; exec sleep 50`;
      spawnInJob('sh', ['-c', script], { stdio: ['ignore', 'inherit', 'ignore'] }).unref();
      process.stdin.resume();
    });
    const options = { env: { ...process.env, ...env }, timeout: 55_000, killSignal: 'SIGKILL' };
    const host = spawn(command[0], [...command.slice(1), file], options);
    const exited = once(host, 'exit');
    const pids = await watchOutput(host.stdout).pids(2);
    expect(pids.filter(isRunning)).toEqual(pids);
    end(host);
    await waitUntilGone(pids);
    await exited;
  });

  testIf(!unsupported?.includes('worker-termination'))('ends the job of a worker that is terminated', () => {
    const value = valueOf(async () => {
      const { Worker, isMainThread, parentPort } = require('node:worker_threads');
      if (!isMainThread) {
        parentPort.postMessage(require('spawn-in-job').spawnInJob('sleep', ['50']).pid);
        return new Promise(() => {});
      }
      const worker = new Worker(__filename);
      const pid = await new Promise((resolve) => worker.once('message', resolve));
      const runs = () => require('node:fs').existsSync(`/proc/${pid}`);
      const before = runs();
      await worker.terminate();
      for (let tries = 0; tries < 2000 && runs(); tries++)
        await new Promise((resolve) => setTimeout(resolve, 10));
      return [before, runs()];
    });
    expect(value).toEqual([true, false]);
  });
});
