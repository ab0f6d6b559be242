// job.waitFor(): the ways in which a wait can end without what it waited for.
import { inspect, types } from 'node:util';
import { PIPE_CLOSE_MS } from '../../backends/pipes';
import { escapeLine, withoutEscapes } from '../../output/escapes';
import type { Output } from '../../output/output';
import { boundedWait } from '../../support/bounded-wait';
import { abortError, codedError, invalid, type CodedError } from '../../support/errors';
import { readOptions } from '../../support/read-options';
import { settlesWithin, turn, type Cancel } from '../../support/timer';
import { abortSignal, flag, integer, milliseconds } from '../../support/validate';
import { describeEnd } from '../describe';
import type { JobCore } from '../core';
import type { JobReport, WaitOptions } from '../types';
import type { Condition } from './condition';
import { watchOutput } from './output';
import { watchPort } from './port';
import { readUrl, watchUrl, type WantedUrl } from './url';

interface Given {
  output?: string | RegExp;
  port?: number | 'any';
  url?: unknown;
  status?: unknown;
}

type Wanted = { output: string | RegExp } | { port: number | 'any' } | WantedUrl;

const DEFAULT_TIMEOUT_MS = 60_000;

export async function waitFor(
  run: JobCore,
  what: Given,
  given: WaitOptions = {},
): Promise<RegExpMatchArray | number> {
  const wanted = toWanted(what);
  const options = readOptions('options', given, { known: ['timeoutMs', 'signal', 'onlyNew'] });
  const timeoutMs = milliseconds('timeoutMs', options.timeoutMs ?? DEFAULT_TIMEOUT_MS);
  const signal = options.signal === undefined ? undefined : abortSignal('signal', options.signal);
  const onlyNew = flag('onlyNew', options.onlyNew ?? false);
  if (signal?.aborted) throw abortError(signal);

  const outputs = run.outputs().map(([, output]) => output);
  // Without a timeout the wait still holds the event loop, which a job that is unreferenced does not.
  return boundedWait(timeoutMs || Infinity, signal, ({ resolve, reject, atEnd }) => {
    let condition: Condition;
    if ('output' in wanted) condition = watchOutput(outputs, wanted.output, onlyNew, resolve);
    else if ('port' in wanted) condition = watchPort(run.job, wanted.port, resolve, reject);
    else condition = watchUrl(run.job, wanted, resolve, reject);
    atEnd(() => condition.stop());
    for (const output of outputs) output.readAhead();

    const giveUp = (code: string, cause: string, report?: JobReport): void => {
      condition.checkOnceMore?.();
      const sentences = [cause, ...(condition.remarks?.() ?? []), ...(report ? stoppedWork(report) : [])];
      reject(Object.assign(waitError(run, code, sentences), report && { report }));
    };
    const event = eventOf(wanted);
    atEnd(
      whenOver(run, outputs, (report) =>
        giveUp('ERR_JOB_ENDED', `${describeEnd(report)} before it ${event}`, report),
      ),
    );
    return (cause) =>
      cause === 'abort'
        ? reject(abortError(signal!))
        : giveUp('ERR_WAIT_TIMEOUT', `had not ${event} after ${timeoutMs} ms`);
  });
}

function toWanted(what: Given): Wanted {
  const isObject = typeof what === 'object' && what !== null;
  const known = ['output', 'port', 'url', 'status'] as const;
  const { output, port, url, status } = isObject ? readOptions('what', what, { known }) : {};
  if ([output, port, url].filter((each) => each !== undefined).length !== 1) {
    throw invalid("waitFor()'s first argument", 'one of { output }, { port } and { url }', what);
  }
  if (url !== undefined) return readUrl(url, status);
  if (port !== undefined)
    return { port: port === 'any' ? port : integer("port, unless it is 'any',", port, 1, 65535) };
  if (types.isRegExp(output) || (typeof output === 'string' && output !== '')) return { output };
  throw invalid('output', 'a RegExp, or a string that is not empty', output);
}

function eventOf(wanted: Wanted): string {
  // The rest of a URL can hold a secret.
  if ('url' in wanted) return `answered at ${wanted.url.origin}${wanted.url.pathname}`;
  if ('port' in wanted) return `listened on ${wanted.port === 'any' ? 'any port' : `port ${wanted.port}`}`;
  return `printed ${escapeLine(inspect(wanted.output, { maxStringLength: 120, breakLength: Infinity }))}`;
}

/** A start script leaves its server behind on purpose. */
function stoppedWork({ reason, leftovers }: JobReport): string[] {
  if (reason !== 'exit' || leftovers.length === 0) return [];
  const names = leftovers.slice(0, 5).map(({ name, pid }) => `${escapeLine(name)} (${pid})`);
  return [`What it left running was stopped: ${names.join(', ')}. To keep that, use leftovers: 'keep'`];
}

const waiting = new WeakMap<JobCore, Set<(report: JobReport) => void>>();

/**
 * Calls back once the job has ended and its last output has arrived. A promise never lets
 * go of its callbacks, so all the waits of a long-lived job share one.
 */
function whenOver(job: JobCore, outputs: readonly Output[], tell: (report: JobReport) => void): Cancel {
  const listeners = waiting.get(job) ?? new Set();
  if (!waiting.has(job)) {
    waiting.set(job, listeners);
    void job.ended.then(async (report) => {
      // Whoever was released may hold the pipes for good, and they are not ours to close.
      const waitMs = report.cleanup === 'released' ? 0 : PIPE_CLOSE_MS;
      if (!(await settlesWithin(Promise.all(outputs.map(endOf)), waitMs))) {
        // The loop may have been blocked for the whole wait, and timers run before I/O.
        for (let count = 0; count < 3; count++) await turn();
      }
      waiting.delete(job);
      for (const listener of listeners) listener(report);
    });
  }
  listeners.add(tell);
  return () => listeners.delete(tell);
}

function endOf(output: Output): Promise<void> {
  return new Promise((resolve) => {
    if (output.ended) resolve();
    else output.watchers.add((chunk) => chunk === null && resolve());
  });
}

function waitError(run: JobCore, code: string, sentences: readonly string[]): CodedError {
  let message = `${escapeLine(run.command.file)} ${sentences.join('. ')}`;
  for (const [name, output] of run.outputs()) {
    const tail = output.message(withoutEscapes);
    if (tail !== '') message += `\n\nThe end of ${name}:\n${tail}`;
  }
  return codedError(code, message);
}
