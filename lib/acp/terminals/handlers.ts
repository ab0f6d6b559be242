import { onAbort } from '../../support/abort';
import { abortError, codedError, errorCode, errorMessage, invalid } from '../../support/errors';
import { JOB_OPTIONS, toCommand, toPlan } from '../../job/options';
import { requirePty } from '../../job/pty-option';
import { capabilities } from '../../backends/select';
import type { JobOptions } from '../../job/types';
import { readOptions } from '../../support/read-options';
import { escapeLine } from '../../output/escapes';
import { abortSignal, flag, record, text } from '../../support/validate';
import { checkRegistry } from '../../framing/registry';
import { ErrorCode, loadSdk, type Sdk } from '../sdk';
import { readRequest } from './request';
import { Terminal } from './terminal';
import type {
  CreateTerminalParams,
  TerminalExit,
  TerminalHandlerOptions,
  TerminalHandlers,
  TerminalParams,
} from './types';

/** The failures that an agent can mend by asking differently. */
const AGENTS_FAULT = [
  'ERR_INVALID_ARG_VALUE',
  'ENOENT',
  'ENOTDIR',
  'EACCES',
  'ENOEXEC',
  'E2BIG',
  'ENAMETOOLONG',
];

/** Runs an agent's commands for an ACP client, each in a job of its own. */
export function createTerminalHandlers(given: TerminalHandlerOptions = {}): TerminalHandlers {
  const options = readOptions('options', given, {
    known: ['processRegistry', 'pty', 'clean', 'job'],
    mistaken: { registry: 'processRegistry' },
  });
  const registry =
    options.processRegistry === undefined
      ? undefined
      : checkRegistry('processRegistry', options.processRegistry);
  const defaults = readDefaults(options.job ?? {}, flag('pty', options.pty ?? false));
  const clean = flag('clean', options.clean ?? true);
  const outlivesRelease = defaults.leftovers === 'keep';
  defaults.leftovers ??= 'keep';
  const plan = toPlan(defaults);
  // Now, and not at the first error: that may be a lack of descriptors, and Node 20 would remember a failed import.
  const sdk = loadSdk().catch(() => undefined);
  const answering = answeringWith(sdk);
  const terminals = new Map<string, Terminal>();
  /** Released, and not gone yet. Some are kept until their session is released. */
  const leaving = new Set<Terminal>();
  let closed = false;

  /** Nothing is awaited before the terminal is listed, so a release that follows at once finds it. */
  async function create(params: CreateTerminalParams): Promise<{ terminalId: string }> {
    if (closed) throw codedError('ERR_TERMINALS_CLOSED', 'The client starts no more terminals');
    const request = readRequest(params, defaults);
    const reservation = registry?.reserve();
    try {
      const terminal = new Terminal(request, plan, clean);
      const { job } = terminal;
      if (job.pid === undefined) throw (await job.exited).error;
      reservation?.attach(job, { role: 'command' });
      const terminalId = crypto.randomUUID();
      terminals.set(terminalId, terminal);
      return { terminalId };
    } finally {
      reservation?.cancel();
    }
  }

  /** Another session's terminal looks like one that does not exist. */
  function find(params: TerminalParams): Terminal {
    const sessionId = text('sessionId', record('params', params).sessionId);
    const terminal = terminals.get(text('terminalId', params.terminalId));
    if (terminal?.sessionId === sessionId) return terminal;
    const id = JSON.stringify(params.terminalId.slice(0, 100));
    throw codedError('ERR_NO_SUCH_TERMINAL', `This session has no terminal ${id}`);
  }

  function forget(chosen: (terminal: Terminal) => boolean): void {
    for (const [id, terminal] of terminals) {
      if (!chosen(terminal)) continue;
      terminals.delete(id);
      leaving.add(terminal);
      void Promise.all([terminal.finished, terminal.job.ended]).then(() => leaving.delete(terminal));
    }
  }

  async function release(chosen: (terminal: Terminal) => boolean): Promise<void> {
    forget(chosen);
    const ends = await Promise.allSettled([...leaving].filter(chosen).map((terminal) => terminal.end()));
    for (const end of ends) if (end.status === 'rejected') throw end.reason;
  }

  return {
    createTerminal: answering(create),
    terminalOutput: answering(async (params) => find(params).read()),
    waitForTerminalExit: answering(async (params, request?) => ({
      ...(await exitOf(find(params), request?.signal)),
    })),
    killTerminal: answering(async (params) => {
      await find(params).end();
      return {};
    }),
    releaseTerminal: answering(async (params) => {
      const terminal = find(params);
      if (outlivesRelease && terminal.hasExited) forget((each) => each === terminal);
      else await release((each) => each === terminal);
      return {};
    }),
    async releaseSession(sessionId) {
      text('sessionId', sessionId);
      await release((terminal) => terminal.sessionId === sessionId);
    },
    close() {
      closed = true;
      return release(() => true);
    },
  };
}

function exitOf({ finished }: Terminal, signal: AbortSignal | undefined): Promise<TerminalExit> {
  if (signal === undefined) return finished;
  if (abortSignal('signal', signal).aborted) throw abortError(signal);
  return new Promise((resolve, reject) => {
    const forget = onAbort(signal, () => reject(abortError(signal)));
    void finished.then(resolve, reject).finally(forget);
  });
}

/** A mistake in them is the host's, and is thrown here rather than sent to an agent. */
function readDefaults(given: JobOptions, pty: boolean): JobOptions {
  const defaults = readOptions<JobOptions>('job', given, JOB_OPTIONS);
  if (defaults.stdio !== undefined)
    throw invalid('job.stdio', 'left out: a terminal keeps the output', defaults.stdio);
  if (defaults.leftovers === 'release') {
    throw invalid(
      'job.leftovers',
      "'stop', 'kill', 'wait' or 'keep': a released session leaves nothing",
      'release',
    );
  }
  if (pty) defaults.pty ||= true;
  if (toCommand('any', [], defaults).pty) requirePty(defaults.mechanism ?? capabilities().mechanism);
  return defaults;
}

/** The SDK sends any error but its own as "Internal error". */
function answeringWith(sdk: Promise<Sdk | undefined>) {
  return <Args extends unknown[], Response>(handle: (...args: Args) => Promise<Response>): typeof handle =>
    async (...args) => {
      try {
        return await handle(...args);
      } catch (error) {
        const data = { code: errorCode(error) };
        const [code, message] = [protocolCode(data.code), escapeLine(errorMessage(error))];
        const RequestError = (await sdk)?.RequestError;
        throw RequestError
          ? new RequestError(code, message, data)
          : Object.assign(new Error(message), { code, data });
      }
    };
}

function protocolCode(code = ''): number {
  if (code === 'ERR_NO_SUCH_TERMINAL') return ErrorCode.notFound;
  if (code === 'ABORT_ERR') return ErrorCode.cancelled;
  return AGENTS_FAULT.includes(code) ? ErrorCode.invalidParams : ErrorCode.internal;
}
