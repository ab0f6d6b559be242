import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { capabilities } from 'spawn-in-job';
import {
  HookRunner,
  buildEnvironment,
  environmentPolicy,
  loadHooks,
  warpEnvironment,
  workingDirectoryFor,
} from 'spawn-in-job/hooks';

// The docs name no types here.
type Hook = Parameters<HookRunner['run']>[0];
type HookResult = Awaited<ReturnType<HookRunner['run']>>;

['allow', 'ask', 'deny'] satisfies HookResult['decision'][];
[
  'success',
  'blocking',
  'non_blocking_error',
  'timeout',
  'cancelled',
  'spawn_failed',
  'background',
] satisfies HookResult['outcome'][];

const identity = { projectDir: '/app', version: '2' };
const environment = environmentPolicy('ACME', {
  scrub: ['KEY'],
  scrubPrefixes: ['SECRET_'],
  constants: { PROTOCOL: '1' },
  aliases: { other: { OTHER_DIR: 'PROJECT_DIR' } },
});
const env = { KEY: 'k', SECRET_A: 's', LANG: 'C' };
const built = buildEnvironment(environment, { env, identity, format: 'other' });
assert.deepEqual(
  ['KEY', 'SECRET_A', 'LANG', 'PROTOCOL', 'ACME_PROJECT_DIR', 'ACME_VERSION', 'OTHER_DIR'].map(
    (name) => built[name],
  ),
  [undefined, undefined, 'C', '1', '/app', '2', '/app'],
);
assert.equal(
  buildEnvironment(warpEnvironment, { env: { OPENAI_API_KEY: 'k' }, identity }).OPENAI_API_KEY,
  'k',
);

const [root, folder] = [join(tmpdir(), 'root'), join(tmpdir(), 'settings')];
const file = join(folder, 'hooks.json');
const sources = [
  { kind: 'project', file },
  { kind: 'explicit', file },
  { kind: 'user', file },
  { kind: 'named', name: 'n' },
] as const;
assert.deepEqual(
  sources.map((source): string | undefined => workingDirectoryFor(source, root)),
  [root, root, folder, root],
);

const log: string[] = [];
const options = {
  maxConcurrent: 2,
  graceMs: 10,
  stdoutLimit: 200,
  stderrTail: 100,
  shell: process.platform === 'win32' ? 'cmd.exe' : '/bin/sh',
  environment,
  loginPath: process.env.PATH,
  survivingEvents: ['Farewell'],
  hostSignals: true,
  mechanism: capabilities().mechanism,
  log: (line: string) => log.push(line),
  warn: (message: string) => assert.fail(message),
};
const runner = new HookRunner(options);
const call = {
  event: 'PreToolUse',
  input: { tool: 'deploy' },
  cwd: tmpdir(),
  signal: new AbortController().signal,
  identity,
  sessionEnv: { A: 'a' },
};
const node = (source: string): Hook => ({ command: process.execPath, args: ['-e', source] });
const IDLE = node('setTimeout(() => {}, 50_000)');
const verdict = (result: HookResult): (string | undefined)[] => [
  result.outcome,
  result.decision,
  result.error?.code,
];

const guard: Hook = {
  ...node(`const { tool } = JSON.parse(fs.readFileSync(0)), { A, B, OTHER_DIR } = process.env;
    console.log(JSON.stringify({ decision: 'block', reason: [tool, A, B, OTHER_DIR].join() }));
    process.stderr.write('note')`),
  name: 'guard',
  source: 'hooks.json',
  binding: 0,
  format: 'other',
  timeoutMs: 50_000,
  cwd: '.',
  env: { B: 'b' },
  async: false,
  failClosed: true,
  leftovers: 'kill',
  terminal: false,
};
const result: HookResult = await runner.run(guard, call);
const reason = 'deploy,a,b,/app';
assert.deepEqual(verdict(result), ['success', 'deny', undefined]);
assert.deepEqual(
  [result.reason, result.event, result.stderrTail, result.hook.name] satisfies (string | undefined)[],
  [reason, 'PreToolUse', 'note', 'guard'],
);
assert.deepEqual([result.started, result.stdoutTruncated] satisfies boolean[], [true, false]);
assert.deepEqual([result.exitCode, result.signalCode] satisfies [number | null, NodeJS.Signals | null], [
  0,
  null,
]);
assert.deepEqual(result.output satisfies Record<string, unknown> | undefined, { decision: 'block', reason });
assert.deepEqual(JSON.parse(result.stdout), result.output);
assert.equal(result.report?.reason, 'exit');
assert.ok(result.durationMs > 0);
assert.match(
  log[0],
  /^hook invocation: event=PreToolUse source=hooks.json binding=0 exit=0 duration_ms=\d+ /,
);

const failing: Hook[] = [
  { command: 'exit 1' },
  { command: 'exit 1', failClosed: true },
  { command: 'exit 2' },
  { ...IDLE, timeoutMs: 1 },
  { command: 'no-such-program-anywhere', args: [] },
];
assert.deepEqual((await runner.runAll(failing, call, 'parallel')).map(verdict), [
  ['non_blocking_error', undefined, 'ERR_HOOK_EXIT'],
  ['non_blocking_error', 'deny', 'ERR_HOOK_EXIT'],
  ['blocking', 'deny', undefined],
  ['timeout', undefined, 'ERR_HOOK_TIMEOUT'],
  ['spawn_failed', undefined, 'ENOENT'],
]);
assert.equal((await runner.runAll(failing, call, 'sequential')).length, 2);
assert.deepEqual(verdict(await runner.run(IDLE, { ...call, signal: AbortSignal.abort() })), [
  'cancelled',
  undefined,
  'ABORT_ERR',
]);

const background = runner.background;
const started = await runner.run({ ...IDLE, async: true }, call);
const [{ id, hook, event }] = background.running();
assert.deepEqual([started.outcome, hook.async, event], ['background', true, 'PreToolUse']);
await background.cancel(id);
assert.equal((await started.completion)?.outcome, 'cancelled');
assert.deepEqual(background.takeFinished().map(verdict), [['cancelled', undefined, 'ERR_HOOK_CANCELLED']]);

assert.equal((await runner.run({ command: 'exit 0' }, { ...call, event: 'Farewell' })).outcome, 'background');

const cwd = mkdtempSync(join(tmpdir(), 'project-'));
try {
  const hooks = {
    PreToolUse: [
      { matcher: 'Bash', hooks: [{ type: 'command', ...node('console.error("no"); process.exitCode = 2') }] },
    ],
  };
  mkdirSync(join(cwd, '.claude'));
  writeFileSync(join(cwd, '.claude', 'settings.json'), JSON.stringify({ hooks }));
  const set = await loadHooks({ projectDir: cwd, homeDir: join(cwd, 'home'), trustProject: true });
  assert.deepEqual([set.problems, set.hooks[0].matcher], [[], 'Bash']);
  const merged = await runner.dispatch(set, { event: 'PreToolUse', input: { tool_name: 'Bash' }, cwd });
  assert.deepEqual(
    [merged.decision, merged.reason, merged.stop, merged.results.length],
    ['deny', 'no', undefined, 1],
  );
} finally {
  rmSync(cwd, { recursive: true });
}

await runner.shutdown();
assert.equal((await runner.run(IDLE, call)).outcome, 'cancelled');
console.log('done');
