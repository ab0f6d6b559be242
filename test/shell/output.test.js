const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { execInJob } = require('spawn-in-job');
const { createTerminalHandlers } = require('spawn-in-job/acp');
const { inHost, startHost } = require('../support/host');
const { testIf } = require('../support/platform');
const { waitUntil } = require('../support/processes');
const { scratchFolder } = require('../support/scratch');
const { PATIENT, node, openShell } = require('./support');

const bar = (name) => `for i in {1..3000}; do printf '\\r\\033[32m${name}\\033[0m %d\\033[K' $i; done; echo`;
const BARS = `${bar('one')}; echo warning >&2; ${bar('two')}`;
const THREE_LINES = 'one 3000\nwarning\ntwo 3000\n';

describe.each([false, true])('with pty: %s', (pty) => {
  test('two progress bars with a warning between them are three lines', async () => {
    expect(await openShell({ maxOutput: 100 }).run(BARS, { pty })).toMatchObject({
      output: THREE_LINES,
      omitted: 0,
    });
  });

  test('they are for execInJob and an ACP terminal too', async () => {
    const options = { shell: 'bash', clean: true, mergeStderr: true, maxBuffer: 100, pty };
    expect((await execInJob(BARS, options)).stdout).toBe(THREE_LINES);
    const handlers = createTerminalHandlers({ pty });
    const terminal = {
      sessionId: 'a',
      ...(await handlers.createTerminal({ sessionId: 'a', command: BARS })),
    };
    await handlers.waitForTerminalExit(terminal);
    expect((await handlers.terminalOutput(terminal)).output).toBe(THREE_LINES);
    await handlers.close();
  });

  test('a line that is redrawn after a reply comes again, whole', async () => {
    const shell = openShell();
    const line = 'printf "done\\nat 10%%"; until [ -e go ]; do sleep 0.02; done; printf "\\rat 99%%\\n"';
    expect((await shell.run(line, { pty, until: '10%' })).output).toBe('done\nat 10%');
    fs.writeFileSync(path.join(shell.cwd, 'go'), '');
    expect((await shell.read(1, PATIENT)).output).toBe('at 99%\n');
  });

  test('both ends are kept, and all is in a private log until close', async () => {
    const shell = openShell({ maxOutput: 1000 });
    const { output, omitted, logFile } = await shell.run('seq 60000; printf %0500d 0', { pty });
    const all = `${spawnSync('seq', ['60000']).stdout}${'0'.repeat(500)}`;
    const [head, tail] = output.split(`\n[${omitted} characters left out; all output is in ${logFile}]\n`);
    expect([all.startsWith(head), all.endsWith(tail), head.length + omitted + tail.length]).toEqual([
      true,
      true,
      all.length,
    ]);
    expect(output.length).toBeLessThanOrEqual(1000);
    expect(fs.readFileSync(logFile, 'utf8') === all).toBe(true);
    expect(fs.statSync(logFile).mode & 0o077).toBe(0);
    await shell.close();
    expect(fs.existsSync(path.dirname(logFile))).toBe(false);
  });

  test('binary output is named, and the text around it stays', async () => {
    const reply = await openShell().run('echo before; head -c 300000 /dev/zero; echo after', { pty });
    expect(reply).toMatchObject({
      output: 'before\n[binary output: 300000 bytes]\nafter\n',
      omitted: 300_000,
    });
  });
});

test('frames that may have been data are counted, and are in the log', async () => {
  const { output, omitted, logFile } = await openShell().run("echo first; printf 'row %s\\r' {10..40}");
  expect([output, omitted]).toEqual(['first\nrow 40', 30 * 'row 10\n'.length]);
  const rows = Array.from({ length: 31 }, (_, index) => `row ${10 + index}`);
  expect(fs.readFileSync(logFile, 'utf8')).toBe(['first', ...rows].join('\n'));
});

test('the log of a running task has its last lines, stays in logDir, and is capped', async () => {
  const logDir = path.join(scratchFolder(), 'logs');
  const shell = openShell({ logDir, maxOutput: 400 });
  const running = await shell.run('seq 500; printf last; sleep 50', { until: 'last' });
  expect(fs.readFileSync(running.logFile, 'utf8')).toMatch(/^1\n[^]*\n500\nlast$/);
  const huge = await shell.run('yes 123456789 | head -c 70000000; echo end');
  expect(huge.output).toMatch(/the first 63 MiB and the last one are in [^]*end\n$/);
  await shell.close();
  const log = fs.readFileSync(huge.logFile, 'latin1');
  const [marker, dropped] = /\n\[(\d+) bytes left out\]\n/.exec(log.slice(-2e6));
  expect([log.length <= 2 ** 26, log.length - marker.length + Number(dropped)]).toEqual([true, 70_000_004]);
  expect([log.slice(0, 10), log.slice(-14)]).toEqual(['123456789\n', '123456789\nend\n']);
});

test('temporary logs share one cap, and the oldest makes room', async () => {
  const { Log, Logs } = require('../../dist/shell/log');
  const logs = new Logs({ job: {} });
  const piece = Buffer.alloc(2 ** 20, 'x');
  const all = [1, 2, 3, 4, 5].map((id) => {
    const log = new Log(logs, id);
    for (let count = 0; count < 60; count++) log.append(piece);
    log.publish('');
    return log;
  });
  expect(fs.readdirSync(path.dirname(all[4].path)).sort()).toEqual(['2.log', '3.log', '4.log', '5.log']);
  expect(all[0].where()).toMatch('removed to make room');
  await logs.close();
});

testIf(!process.versions.bun && !process.versions.deno)(
  'a task that has ended unread holds about one reply',
  async () => {
    const main = async () => {
      require('node:v8').setFlagsFromString('--expose-gc');
      const gc = require('node:vm').runInNewContext('gc');
      const shell = require('spawn-in-job/shell').createShell({ maxOutput: 10_000 });
      const heldAfter = async (count) => {
        for (let made = 0; made < count; made++) {
          void shell.run('seq 40000', { waitMs: 0 });
          const held = setInterval(() => {}, 1000);
          await new Promise((resolve) => shell.once('end', resolve));
          clearInterval(held);
        }
        for (let round = 0; round < 2; round++)
          await new Promise((resolve) => setTimeout(() => resolve(gc()), 20));
        return process.memoryUsage().heapUsed + process.memoryUsage().arrayBuffers;
      };
      const before = await heldAfter(10);
      return ((await heldAfter(40)) - before) / 40;
    };
    expect(await inHost(main)).toBeLessThan(40_000);
  },
);

testIf(!process.versions.bun && !process.versions.deno)(
  'the last job on a pty is not kept in memory',
  async () => {
    const main = async () => {
      require('node:v8').setFlagsFromString('--expose-gc');
      const gc = require('node:vm').runInNewContext('gc');
      const jobs = [];
      const anyKept = () => jobs.some((job) => job.deref());
      require('node:diagnostics_channel').subscribe('spawn-in-job:spawn', ({ job }) =>
        jobs.push(new WeakRef(job)),
      );
      const uses = [
        () => require('spawn-in-job').execInJob('echo', ['hello'], { pty: true, clean: true }),
        async () => {
          const shell = require('spawn-in-job/shell').createShell();
          await shell.run('echo hello', { pty: true, waitMs: 50_000 });
          await shell.close();
        },
      ];
      const kept = [];
      for (const use of uses) {
        await use();
        for (let round = 0; round < 100 && anyKept(); round++)
          await new Promise((resolve) => setTimeout(() => resolve(gc()), 20));
        kept.push(anyKept());
      }
      return kept;
    };
    expect(await inHost(main)).toEqual([false, false]);
  },
);

test.each(['SIGINT', 'SIGKILL'])('the logs go with a host that dies of %s', async (signal) => {
  const host = startHost(async () => {
    const shell = require('spawn-in-job/shell').createShell({ maxOutput: 100 });
    console.log((await shell.run('seq 1000')).logFile);
    process.stdin.resume();
  });
  const [logFile] = await host.stdout.match(/.*\.log$/m);
  expect(fs.existsSync(logFile)).toBe(true);
  host.child.kill(signal);
  await waitUntil(() => !fs.existsSync(path.dirname(logFile)));
});

test('the logs go with a worker that is terminated', async () => {
  const seen = await inHost(async () => {
    const { existsSync } = require('node:fs');
    const source = `require('spawn-in-job/shell').createShell({ maxOutput: 100 }).run('seq 1000').then(({ logFile }) => {
      require('node:worker_threads').parentPort.on('message', () => {}).postMessage(logFile);
    })`;
    const worker = new (require('node:worker_threads').Worker)(source, { eval: true });
    const [logFile] = await require('node:events').once(worker, 'message');
    const before = existsSync(logFile);
    await worker.terminate();
    for (let tries = 0; tries < 1000 && existsSync(logFile); tries++)
      await require('node:timers/promises').setTimeout(20);
    return [before, existsSync(logFile)];
  });
  expect(seen).toEqual([true, false]);
});

test('a disk that takes no more costs the log alone', async () => {
  const main = async () => {
    const shell = require('spawn-in-job/shell').createShell({ maxOutput: 300 });
    return [await shell.run('cd /usr; seq 200000'), shell.cwd];
  };
  const wrapper = ['sh', '-c', 'ulimit -f 200; exec "$@"', 'sh'];
  const [reply, cwd] = await inHost(main, undefined, { wrapper });
  expect(reply.output).toMatch(/^1\n[^]*the log could not be written \(EFBIG\)[^]*\n200000\n$/);
  expect([reply.exitCode, reply.logFile, cwd]).toEqual([0, undefined, '/usr']);
});

test('a cut splits no character', async () => {
  for (const maxOutput of [300, 302]) {
    const { output } = await openShell({ maxOutput }).run(node('console.log("😀".repeat(20000))'));
    expect([output.isWellFormed(), output.includes('\ufffd')]).toEqual([true, false]);
  }
});

test('with clean, execInJob shows the last frame so far, and keeps to maxBuffer', async () => {
  const running = execInJob('printf "1%%\\r2%%"; sleep 50', { shell: true, clean: true, reject: false });
  await running.job.waitFor({ output: '2%' });
  expect(running.output().stdout).toBe('2%');
  await running.job.kill();
  expect((await running).stdout).toBe('2%');
  const cut = await execInJob('echo', ['abcdef'], { clean: true, maxBuffer: 3, reject: false });
  expect(cut).toMatchObject({ stdout: 'abc', exceeded: 'maxBuffer' });
  expect(() => execInJob('true', { clean: true, encoding: 'buffer' })).toThrow(/^encoding must/);
});

test("a dead host's logs are removed after a day, and a live one's are not", async () => {
  const TMPDIR = scratchFolder();
  const dead = spawnSync('true').pid;
  const names = [`${dead}-oldold`, `${dead}-recent`, `${process.pid}-oldold`].map(
    (end) => `spawn-in-job-shell-${end}`,
  );
  for (const name of names) {
    fs.mkdirSync(path.join(TMPDIR, name));
    if (name.endsWith('old')) fs.utimesSync(path.join(TMPDIR, name), 1, 1);
  }
  await inHost(() => require('spawn-in-job/shell').createShell().run('seq 20000'), undefined, {
    env: { ...process.env, TMPDIR },
  });
  expect(fs.readdirSync(TMPDIR).sort()).toEqual(names.slice(1).sort());
});
