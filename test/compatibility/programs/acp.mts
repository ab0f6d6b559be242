import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { tmpdir } from 'node:os';
import { PROTOCOL_VERSION, client, methods } from '@agentclientprotocol/sdk';
import { capabilities, spawnInJob, type Job } from 'spawn-in-job';
import {
  ProcessRegistry,
  createSpawnChannelFactory,
  createTerminalHandlers,
  installShutdownHandlers,
} from 'spawn-in-job/acp';
import type { AcpChannel } from 'spawn-in-job/acp';

const NODE = process.execPath;
const IDLE = ['-e', 'setTimeout(() => {}, 50_000)'];
const AGENT = `const { A, B, KEY } = process.env;
  console.error([A, B, KEY].join());
  process.stdin.on('data', (line) =>
    console.log(JSON.stringify({ jsonrpc: '2.0', id: JSON.parse(line).id, result: { protocolVersion: 1 } })))`;

const limits = {
  graceMs: 20_000,
  deadlineMs: 50_000,
  maxProcesses: 2,
  acceptStopSignal: true,
};
const processRegistry = new ProcessRegistry(limits);
const counts = (): number[] => [processRegistry.activeProcessCount, processRegistry.committedProcessCount];

const handling = { beforeShutdown: async () => {}, beforeShutdownMs: 100 };
const uninstall: () => void = installShutdownHandlers(processRegistry, handling);
assert.equal(process.listenerCount('SIGINT'), 1);
uninstall();
assert.equal(process.listenerCount('SIGINT'), 0);

let tell: (line: string) => void;
const told = new Promise<string>((resolve) => (tell = resolve));
const options = {
  command: NODE,
  args: ['-e', AGENT],
  processRegistry,
  sourceEnv: { ...process.env, A: 'a', KEY: 'secret' },
  scrubEnv: ['KEY'],
  onDiagnosticLine: (line: string) => tell(line),
  eofGraceMs: 20_000,
  maxMessageBytes: 1000,
  mechanism: capabilities().mechanism,
};
const factory = createSpawnChannelFactory(options);
const channel: AcpChannel = await factory(tmpdir(), { B: 'b', C: undefined }, new AbortController().signal);
const { agent } = client({ name: 'user' }).connect(channel.stream);
const params = { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} };
assert.deepEqual(await agent.request(methods.agent.initialize, params), { protocolVersion: 1 });
assert.deepEqual([await told, (channel.job satisfies Job).isAlive()], ['a,b,', true]);

const spare = processRegistry.reserve();
assert.deepEqual(counts(), [1, 2]);
assert.throws(() => processRegistry.reserve(), { code: 'ERR_REGISTRY_FULL' });
spare.cancel();
await channel.kill();
channel.killSync();
await channel.registryReleased;
const exit = await channel.exited;
const codes: [number | null, NodeJS.Signals | null] = [exit!.exitCode, exit!.signalCode];
assert.deepEqual(
  [codes, counts()],
  [
    [0, null],
    [0, 0],
  ],
);

const owned = { ownsProcessTree: true, eofGraceMs: 0 };
const plain = processRegistry.reserve().attach(spawn(NODE, IDLE, { detached: true }), owned);
const reservation = processRegistry.reserve();
const job = spawnInJob(NODE, IDLE);
const tracked = reservation.attach(job);
assert.throws(() => reservation.attach(job), { code: 'ERR_RESERVATION_USED' });
await plain.terminate();
tracked.killSync();
await Promise.all([plain.exited, tracked.registryReleased, processRegistry.shutdown()]);
processRegistry.killAllSync();
assert.deepEqual(counts(), [0, 0]);
assert.throws(() => processRegistry.reserve(), { code: 'ERR_REGISTRY_DRAINING' });
await assert.rejects(createSpawnChannelFactory({ command: 'no-such-program-anywhere' })(tmpdir()), {
  code: 'ENOENT',
});

const terminals = createTerminalHandlers({ job: { timeoutMs: 50_000 } });
const { terminalId } = await terminals.createTerminal({ sessionId: 'one', command: 'echo hello' });
const terminal = { sessionId: 'one', terminalId };
assert.equal((await terminals.waitForTerminalExit(terminal)).exitCode, 0);
assert.equal((await terminals.terminalOutput(terminal)).output.trim(), 'hello');
await terminals.killTerminal(terminal);
await terminals.releaseTerminal(terminal);
await assert.rejects(async () => terminals.terminalOutput(terminal), { code: -32002 });
await terminals.releaseSession('one');
await terminals.close();
console.log('done');
