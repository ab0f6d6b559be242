import { readCall, toPlan } from '../job/options';
import type { Encoding } from '../output/characters';
import { Collector } from '../output/collector';
import type { OutputName } from '../output/output';
import { collect, type Collection } from './collect';
import type { ExecError } from './error';
import { describeFailure } from './failure';
import { EXEC_OPTIONS, toExecCommand, toSettings } from './options';
import type { ExecOptions, ExecOutput, ExecResult, Execution } from './types';

/** These are forms for the result. Messages and `waitFor` still want the text. */
const NOT_TEXT = /^(buffer|hex|base64)/i;
const NAMES = ['stdout', 'stderr'] as const;

const cleaning = () => require('./clean') as typeof import('./clean');

type Collectors = Record<OutputName, Collector>;
type Kept = ExecOutput<string | Buffer>;

/** `args` may be left out, which puts the options second. `Failure` comes from the entry, which other fronts never load. */
export function execInJob(
  Failure: typeof ExecError,
  file: string,
  second?: readonly string[] | ExecOptions,
  third?: ExecOptions,
): Execution<string | Buffer> {
  const [args, options] = readCall(second, third, EXEC_OPTIONS);
  const settings = toSettings(options);
  const { input, encoding, maxBuffer, keep, idleTimeoutMs, clean } = settings;
  const collector = (): Collector => new Collector(maxBuffer, keep, encoding);
  // Dropped at the end, since whoever holds on to the job must not hold the output twice.
  let collectors: Collectors | undefined = { stdout: collector(), stderr: collector() };
  const collection = collect(toExecCommand(file, args, options, settings), toPlan(options), {
    ...(clean ? {} : collectors),
    input,
    idleTimeoutMs,
    encoding: NOT_TEXT.test(encoding) ? 'utf8' : (encoding as BufferEncoding),
  });

  let overflowed: OutputName | undefined;
  const checkOverflow = (name: OutputName): void => {
    if (!settings.stopsOnOverflow || overflowed || !collectors?.[name].truncated) return;
    overflowed = name;
    collection.run.stop('limit', 'maxBuffer');
  };
  let cleaned = clean ? cleaning().collectClean(collection, collectors) : undefined;
  for (const name of NAMES) collection[name].watchers.add(() => checkOverflow(name));

  let final: Kept = { stdout: '', stderr: '', droppedBytes: 0 };
  async function conclude(): Promise<ExecResult<string | Buffer>> {
    let { report, error } = await collection.done;
    try {
      cleaned?.end();
      NAMES.forEach(checkOverflow);
      final = read(collectors!, encoding === 'buffer', true, cleaned?.skippedBytes());
    } catch (cause) {
      error ??= cause as Error;
    }
    collectors = cleaned = undefined;
    // A command can exit before the host has read enough to stop it. Its result must not depend on that race.
    if (overflowed && report.reason === 'exit')
      report = { ...report, reason: 'limit', exceeded: 'maxBuffer' };
    const failed =
      report.reason !== 'exit' || report.exitCode !== 0 || report.cleanup === 'unconfirmed' || !!error;
    const result: ExecResult<string | Buffer> = Object.assign({ failed }, report, final);
    if (error) result.error = error;
    if (!failed || !settings.reject) return result;
    const facts = { file, args, collection, settings, signal: options.signal, overflowed, error };
    const { message, code, cause } = describeFailure(result, facts);
    throw new Failure(message, code, result, cause === undefined ? undefined : { cause });
  }
  const output = (): Kept =>
    collectors
      ? read(cleaned?.soFar() ?? collectors, encoding === 'buffer', false, cleaned?.skippedBytes())
      : { ...final };
  const execution = Object.assign(conclude(), { job: collection.run.job, output });
  if (!clean) offerResult(collection, new WeakRef(execution), encoding);
  return execution;
}

/** For a stream that is first read after the end. The reference is weak, so that a job does not hold its result. */
function offerResult(
  collection: Collection,
  execution: WeakRef<Execution<string | Buffer>>,
  encoding: Encoding,
): void {
  for (const name of NAMES) {
    collection[name].recall = () => {
      const kept = execution.deref()?.output()[name];
      return typeof kept === 'string'
        ? Buffer.from(kept, encoding as BufferEncoding)
        : kept && Buffer.from(kept);
    };
  }
}

function read(collectors: Collectors, asBytes: boolean, ended: boolean, droppedBytes = 0): Kept {
  const output: Kept = { stdout: '', stderr: '', droppedBytes };
  for (const name of NAMES) {
    const collector = collectors[name];
    const { text, gapAt } = asBytes
      ? { text: collector.bytes(), gapAt: collector.gapAt }
      : collector.decode({ ended });
    output[name] = text;
    if (!collector.truncated) continue;
    output.droppedBytes += collector.droppedBytes;
    output.gaps = { ...output.gaps, [name]: { index: gapAt, bytes: collector.droppedBytes } };
  }
  return output;
}
