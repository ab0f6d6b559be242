import { finished } from 'node:stream/promises';
import { exitError } from '../framing/exit-error';
import { childEnvironment } from '../framing/layered-environment';
import { abortError, invalid } from '../support/errors';
import type { WindowsStop } from '../support/facts';
import { endedAndRead, spawnServer } from '../framing/stdio-server';
import { JOB_OPTIONS, toPlan } from '../job/options';
import type { Job, JobOptions, Mechanism } from '../job/types';
import { readOptions, warnOnce, type OptionNames } from '../support/read-options';
import { settlesWithin, turn } from '../support/timer';
import { abortSignal, integer, milliseconds, record, text, texts } from '../support/validate';
import { checkRegistry } from '../framing/registry';
import { ProcessRegistry } from './registry';
import { loadSdk, type Stream } from './sdk';
import { forwardLines, lineSink, toHostStderr } from '../framing/stderr-lines';
import { MessageStream, type StreamRules } from './stream';
import type { TrackedProcess } from './tracked';

export interface SpawnChannelFactoryOptions {
  /** The agent's program. No shell is involved. */
  command: string;
  args?: readonly string[] | undefined;
  /** Default: a registry of this factory's own. */
  processRegistry?: ProcessRegistry | undefined;
  /** Default: `process.env`, as it is at each spawn. */
  sourceEnv?: NodeJS.ProcessEnv | undefined;
  /** Variables that the agent never gets, whatever the overrides say. */
  scrubEnv?: readonly string[] | undefined;
  /** Takes each line of the agent's stderr, and of its stdout that is no message. Default: the host's stderr. */
  onDiagnosticLine?: ((line: string) => void) | undefined;
  /** Ends stdin and waits this long for the agent's exit before TERM. Default 0. */
  eofGraceMs?: number | undefined;
  /** A longer message from the agent is a transport failure. Default 32 MiB. */
  maxMessageBytes?: number | undefined;
  /** What the stop request is on Windows, as for `spawnInJob`. Default `'kill'`. */
  windowsStop?: WindowsStop | undefined;
  /** Default: the best available. */
  mechanism?: Mechanism | undefined;
  /** Further options of each agent's job, such as `limits`. The registry sets the grace. */
  job?: Omit<JobOptions, (typeof THE_CHANNELS)[number]> | undefined;
}

/** A running agent. */
export interface AcpChannel extends Pick<TrackedProcess, 'exited' | 'registryReleased' | 'killSync'> {
  /** For the ACP SDK's `connect`. */
  readonly stream: Stream;
  readonly job: Job;
  /** The last 8 KiB of the agent's stderr so far, safe to log. */
  readonly stderrTail: string;
  /** Resolves once the whole tree is gone. It is the registry's `terminate()`, and rejects as that does. */
  kill(): Promise<void>;
}

/** Starts an agent. An `undefined` override removes a variable. Aborting `signal`, at any time, ends the agent. */
export type ChannelFactory = (
  cwd: string,
  envOverrides?: Record<string, string | undefined>,
  signal?: AbortSignal,
) => Promise<AcpChannel>;

/** An exiting agent's pipes close just before its exit is known. That must not be taken for a broken transport. */
const EXIT_NOTICE_MS = 250;
const MAX_MESSAGE_BYTES = 32 * 1024 * 1024;
const NAMES: OptionNames<SpawnChannelFactoryOptions> = {
  known: [
    'command',
    'args',
    'processRegistry',
    'sourceEnv',
    'scrubEnv',
    'onDiagnosticLine',
    'eofGraceMs',
    'maxMessageBytes',
    'windowsStop',
    'mechanism',
    'job',
  ],
  mistaken: { env: 'sourceEnv', registry: 'processRegistry', maxBufferSize: 'maxMessageBytes' },
};
/** What the channel decides for an agent's job. */
const THE_CHANNELS = ['cwd', 'env', 'stdio', 'pty', 'signal'] as const;

function readJobOptions(
  given: SpawnChannelFactoryOptions,
  { job, mechanism, windowsStop }: typeof given,
): JobOptions {
  const options = readOptions<JobOptions>('job', job ?? {}, JOB_OPTIONS);
  const taken = THE_CHANNELS.find((name) => options[name] !== undefined);
  if (taken)
    throw invalid(
      `job.${taken}`,
      'left out: the channel sets it',
      taken === 'env' ? 'an object' : options[taken],
    );
  for (const [name, value] of Object.entries(given)) {
    const isJobs = (JOB_OPTIONS.known as string[]).includes(name) && ![...NAMES.known, 'env'].includes(name);
    if (isJobs && value !== undefined) warnOnce(`Ignored "${name}" in options: a job's options go in 'job'`);
  }
  options.leftovers ??= 'kill';
  options.mechanism ??= mechanism;
  options.windowsStop ??= windowsStop;
  // A wrong value throws now, and not at each spawn.
  toPlan(options);
  return options;
}

/** Makes a function that starts `command` as an ACP agent in a job of its own, counted by a registry. */
export function createSpawnChannelFactory(given: SpawnChannelFactoryOptions): ChannelFactory {
  const options = readOptions('options', given, NAMES);
  const { command, maxMessageBytes = MAX_MESSAGE_BYTES, onDiagnosticLine = toHostStderr } = options;
  if (text('command', command) === '') throw invalid('command', 'a program to run', command);
  if (typeof onDiagnosticLine !== 'function')
    throw invalid('onDiagnosticLine', 'a function', onDiagnosticLine);
  integer('maxMessageBytes', maxMessageBytes, 1);
  const jobOptions = readJobOptions(given, options);
  const args = texts('args', options.args ?? []);
  const scrubEnv = texts('scrubEnv', options.scrubEnv ?? []);
  const sourceEnv = options.sourceEnv === undefined ? undefined : record('sourceEnv', options.sourceEnv);
  const eofGraceMs = milliseconds('eofGraceMs', options.eofGraceMs ?? 0);
  const registry = checkRegistry('processRegistry', options.processRegistry ?? new ProcessRegistry());

  return async (cwd, envOverrides = {}, signal) => {
    if (signal !== undefined && abortSignal('signal', signal).aborted) throw abortError(signal);
    const env = childEnvironment(sourceEnv ?? process.env, record('envOverrides', envOverrides), scrubEnv);
    let reservation = registry.reserve();
    try {
      const sdk = await loadSdk();
      if (signal?.aborted) throw abortError(signal);
      // Taking the place anew fails if a shutdown has begun meanwhile, before anything is started.
      reservation.cancel();
      reservation = registry.reserve();
      const job = spawnServer(command, args, { ...jobOptions, cwd, env });
      const tracked = reservation.attach(job, { eofGraceMs });
      try {
        if (job.pid === undefined) throw (await job.exited).error;
        return openChannel(
          job,
          tracked,
          { sdk, maxMessageBytes, onNoise: lineSink(onDiagnosticLine) },
          signal,
        );
      } catch (error) {
        tracked.killSync();
        await tracked.registryReleased;
        throw error;
      }
    } finally {
      reservation.cancel();
    }
  };
}

function openChannel(
  job: Job,
  tracked: TrackedProcess,
  rules: Omit<StreamRules, 'onBroken' | 'explainExit'>,
  signal?: AbortSignal,
): AcpChannel {
  const tail = forwardLines(job.child.stderr!, rules.onNoise);
  const kill = (): Promise<void> => tracked.terminate();
  // The teardown is shared, so whoever calls kill() later still gets its error.
  const end = (): void => void kill().catch(() => {});
  let broken: Promise<unknown> | undefined;
  const { stream } = new MessageStream(job, {
    ...rules,
    onBroken: () =>
      void (broken ??= settlesWithin(job.exited, EXIT_NOTICE_MS).then((exited) => exited || end())),
    async explainExit() {
      const { exitCode, signalCode } = await job.exited;
      // A descendant may hold stderr for a whole grace. What the root wrote is in the pipe, one turn away.
      if (!(await settlesWithin(finished(job.child.stderr!), EXIT_NOTICE_MS))) await turn();
      return exitError('ACP connection closed: the agent', {
        exitCode,
        signalCode,
        stderrTail: tail.message(),
      });
    },
  });
  signal?.addEventListener('abort', end, { once: true });
  void job.ended.then(() => signal?.removeEventListener('abort', end));
  void endedAndRead(job);
  return {
    stream,
    job,
    exited: tracked.exited,
    registryReleased: tracked.registryReleased,
    kill,
    killSync: () => tracked.killSync(),
    get stderrTail() {
      return tail.message();
    },
  };
}
