// A user's program that uses every front, and prints what it saw. It needs no Node beside it, and can be bundled.
const fs = require('node:fs');
const path = require('node:path');
const manifest = require('../../../package.json');

async function main({ fs, os, consumers, job, hooks, acp, mcp, pty, dropIn, testing, shell, durable }) {
  const { mechanism, degradedBecause, unsupported } = job.capabilities();
  const cwd = fs.mkdtempSync(`${os.tmpdir()}/fronts-`);
  const runs = (pid) => fs.existsSync(`/proc/${Number(pid)}`);
  const daemon = '(setsid sleep 50 >/dev/null 2>&1 & echo $!)';
  const ping = { jsonrpc: '2.0', id: 1, method: 'ping' };

  const anywhere = {
    async streams() {
      const { child } = job.spawnInJob('cat');
      child.stdin.end('é');
      return consumers.text(child.stdout);
    },
    async guard() {
      const command = 'input=$(</dev/stdin); echo seen >/dev/stderr; [[ $input != *rm* ]] || exit 2';
      const hook = { command: 'bash', args: ['-c', command], failClosed: true };
      const judge = (input) => new hooks.HookRunner().run(hook, { event: 'PreToolUse', cwd, input });
      const results = await Promise.all([{ command: 'rm' }, { command: 'ls' }].map(judge));
      return results.map(({ decision, exitCode, stderrTail }) => [
        decision === 'deny',
        exitCode,
        stderrTail.trim(),
      ]);
    },
    async surviving() {
      const runner = new hooks.HookRunner({ survivingEvents: ['End'] });
      const command = 'cat >draft; mv draft heard';
      const { outcome, error } = await runner.run({ command }, { event: 'End', cwd, input: 'bye' });
      if (outcome !== 'background') return error.message;
      for (let tries = 0; tries < 3000 && !fs.existsSync(`${cwd}/heard`); tries++)
        await new Promise((resolve) => setTimeout(resolve, 10));
      return fs.readFileSync(`${cwd}/heard`, 'utf8');
    },
    async mcp() {
      const transport = new mcp.JobStdioClientTransport({ command: 'cat' });
      const echoed = new Promise((resolve) => (transport.onmessage = resolve));
      await transport.start();
      await transport.send(ping);
      return echoed.finally(() => transport.close());
    },
    async agent() {
      const channel = await acp.createSpawnChannelFactory({ command: 'cat', eofGraceMs: 30_000 })(cwd);
      await channel.stream.writable.getWriter().write(ping);
      const { value } = await channel.stream.readable.getReader().read();
      await channel.kill();
      return value;
    },
    async terminal() {
      const terminals = acp.createTerminalHandlers();
      const ids = { sessionId: 'one' };
      Object.assign(
        ids,
        await terminals.createTerminal({ ...ids, command: 'echo 1; echo 2 >/dev/stderr; echo 3' }),
      );
      await terminals.waitForTerminalExit(ids);
      const { output } = await terminals.terminalOutput(ids);
      await terminals.close();
      return output;
    },
  };
  const withBinaries = {
    daemon: async () => runs((await job.execInJob('sh', ['-c', daemon])).stdout),
    leak: () => testing.assertNoLeaks('sh', ['-c', daemon]).catch(({ message }) => /sleep/.test(message)),
    async durable() {
      const jobs = durable.openJobs(`${cwd}/jobs`);
      (await jobs.start('echo', 'cat', { interactive: true })).detach();
      const later = await jobs.attach('echo');
      const [{ name }] = later.members();
      later.write('é');
      later.write(null);
      let text = '';
      for await (const { bytes } of later.output()) text += bytes;
      return [name, text, (await later.ended).cleanup];
    },
    pty() {
      const terminal = pty.spawn('stty', ['size'], { cols: 100, rows: 30 });
      let shown = '';
      terminal.onData((text) => (shown += text));
      return new Promise((resolve) => terminal.onExit(() => resolve(shown)));
    },
  };
  if (!unsupported?.includes('drop-in'))
    withBinaries.sync = () => `${dropIn.execSync('cat /proc/$PPID/comm')}`;
  if (shell) {
    withBinaries.shell = async () => {
      const session = shell.createShell({ cwd });
      await session.run('cd /');
      const replies = [await session.run('pwd'), await session.run('test -t 0 && echo tty', { pty: true })];
      await session.close();
      return replies.map(({ output }) => output.trim());
    };
  }

  const seen = { mechanism, degradedBecause, unsupported };
  for (const [name, use] of Object.entries({ ...anywhere, ...(!degradedBecause && withBinaries) }))
    seen[name] = await use();
  fs.rmSync(cwd, { recursive: true });
  console.log(JSON.stringify(seen));
}

const HAS_SHELL = './shell' in manifest.exports;
const IMPORTS = {
  fs: 'node:fs',
  os: 'node:os',
  consumers: 'node:stream/consumers',
  job: 'spawn-in-job',
  hooks: 'spawn-in-job/hooks',
  acp: 'spawn-in-job/acp',
  mcp: 'spawn-in-job/mcp',
  pty: 'spawn-in-job/pty',
  dropIn: 'spawn-in-job/child_process',
  durable: 'spawn-in-job/durable',
  testing: 'spawn-in-job/testing',
  ...(HAS_SHELL && { shell: 'spawn-in-job/shell' }),
};

/** Writes the program below `folder`, and returns its path. `first` is a module to import before all others. */
function writeFronts(folder, first) {
  const file = path.join(fs.mkdtempSync(path.join(folder, 'fronts-')), 'main.mjs');
  const lines = Object.entries(IMPORTS).map(([name, from]) => `import * as ${name} from '${from}';`);
  if (first) lines.unshift(`import ${JSON.stringify(first)};`);
  fs.writeFileSync(file, `${lines.join('\n')}\n(${main})({ ${Object.keys(IMPORTS)} });`);
  return file;
}

const PING = { jsonrpc: '2.0', id: 1, method: 'ping' };
const ANYWHERE = {
  streams: 'é',
  guard: [
    [true, 2, 'seen'],
    [false, 0, 'seen'],
  ],
  surviving: 'bye',
  mcp: PING,
  agent: PING,
  terminal: '1\n2\n3\n',
};

/** What it prints with the full mechanism. `unsupported` is what `capabilities()` is to say. */
const allFronts = (unsupported) => ({
  ...ANYWHERE,
  mechanism: 'subreaper',
  unsupported,
  daemon: false,
  leak: true,
  durable: ['cat', 'é', 'proven'],
  pty: '30 100\r\n',
  sync: unsupported?.includes('drop-in') ? undefined : 'job-keeper\n',
  shell: HAS_SHELL ? ['/', 'tty'] : undefined,
  stderr: '',
});

/** What it prints on the fallback, whose reason matches `because`. */
const fallenFronts = (because, unsupported) => ({
  ...ANYWHERE,
  mechanism: 'process-group',
  degradedBecause: expect.stringMatching(because),
  unsupported,
  stderr: expect.stringContaining('SPAWN_IN_JOB_DEGRADED'),
});

module.exports = { allFronts, fallenFronts, writeFronts };
