const channels = require('node:diagnostics_channel');
const fs = require('node:fs');
const path = require('node:path');
const { LINUX, WINDOWS, testIf } = require('../support/platform');
const { statOf, waitUntil } = require('../support/processes');
const { scratchFolder } = require('../support/scratch');
const { shapesProgram } = require('../support/shapes');
const { WINE } = require('../windows/support');
const { eachMechanism } = require('./harness');

const BURN = 'while (process.cpuUsage().user < 300e3);';
const byPid = (a, b) => a - b;

/** Runs `act`, and gives the names and messages that were published about the job that it returns. */
async function published(act) {
  const seen = [];
  const note = (message, name) => seen.push({ name: name.replace('spawn-in-job:', ''), ...message });
  const names = ['spawn', 'stop', 'escalate', 'end'].map((name) => `spawn-in-job:${name}`);
  for (const name of names) channels.subscribe(name, note);
  const job = await act().finally(() => names.forEach((name) => channels.unsubscribe(name, note)));
  return seen.filter((message) => message.job === job);
}

eachMechanism(({ mechanism, promises, node, tree, start, sh }) => {
  testIf(mechanism !== 'taskkill')('members() lists the whole tree', async () => {
    const kinds = ['detached', ...(promises.daemons ? ['daemon'] : [])];
    const { job, pids } = tree(kinds);
    const all = await pids(kinds.length + 1);
    const members = job.members();
    expect(members.map(({ pid }) => pid).sort(byPid)).toEqual([...all].sort(byPid));
    expect(members.find(({ pid }) => pid === all[1]).ppid).toBe(job.pid);
  });

  testIf(mechanism !== 'taskkill')("members() and usage() show a process's memory and CPU time", async () => {
    const { job, output } = node(
      `global.held = Buffer.alloc(100e6, 1); ${BURN} console.log('ready'); process.stdin.resume()`,
    );
    await output.match(/ready/);
    const [member] = job.members();
    expect(member.residentBytes).toBeGreaterThan(100e6);
    expect(member.residentBytes).toBeLessThan(400e6);
    expect(job.usage().residentBytes).toBeGreaterThan(100e6);
    // Wine gives the caller's own time for every process.
    if (WINE) return;
    expect(member.cpuMs).toBeGreaterThan(250);
    expect(member.cpuMs).toBeLessThan(10_000);
  });

  // Wine keeps no account of a job's time.
  testIf(!WINE && promises.gone === 'proven')(
    'usage() counts finished members, also in the report',
    async () => {
      const burn = `require('child_process').spawnSync(process.execPath, ['-e', 'Buffer.alloc(100e6, 1); ${BURN}']);`;
      const { job, output } = node(`${burn} console.log('ready'); process.stdin.resume()`);
      await output.match(/ready/);
      expect(job.members()[0].cpuMs).toBeLessThan(job.usage().cpuMs - 250);
      const { usage } = await job.kill();
      expect(usage).toMatchObject({ residentBytes: 0, complete: true });
      expect(usage.cpuMs).toBeGreaterThan(300);
      // Windows keeps no resident peak of a member that has finished, so the root's is the highest that was seen.
      expect(usage.peakResidentBytes).toBeGreaterThan(WINDOWS ? 5e6 : 100e6);
      expect(job.usage()).toBe(usage);
    },
  );

  testIf(promises.gone !== 'proven')('usage() says that it may have missed finished members', async () => {
    expect((await node('').job.ended).usage.complete).toBe(false);
  });

  testIf(LINUX)('a zombie is no member, but a zombie leader with a running thread is', async () => {
    const zombie = sh('true & echo pid $!; exec sleep 50');
    const leader = start(shapesProgram(), ['threads']);
    const [[dead], [threaded]] = [await zombie.pids(1), await leader.pids(2)];
    await waitUntil(() => [dead, threaded].every((pid) => (statOf(pid)?.state ?? 'Z') === 'Z'));
    expect(zombie.job.members().map(({ pid }) => pid)).toEqual([zombie.job.pid]);
    expect(leader.job.members().map(({ pid }) => pid)).toContain(threaded);
  });

  testIf(LINUX)("a member's name comes through whole, whatever it holds", () => {
    const program = path.join(scratchFolder(), 'é) Z 1\n(x');
    fs.symlinkSync(shapesProgram(), program);
    const { job, pids } = start(program, ['alone']);
    return pids(1).then(() => expect(job.members()).toMatchObject([{ pid: job.pid, name: 'é) Z 1\n(x' }]));
  });

  test('the diagnostics channels tell the spawn, the stop, the escalation and the end', async () => {
    const messages = await published(async () => {
      const { job, pids } = tree(['--stubborn'], { graceMs: 20 });
      await pids(1);
      await job.terminate();
      return job;
    });
    expect(messages.map(({ name }) => name)).toEqual([
      'spawn',
      'stop',
      ...(promises.grace ? ['escalate'] : []),
      'end',
    ]);
    expect(messages[1]).toMatchObject({ reason: 'terminate', signal: 'SIGTERM' });
    expect(messages.at(-1).report).toBe(await messages[0].job.ended);
  });
});
