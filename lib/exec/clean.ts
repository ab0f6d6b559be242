// @part screen
import type { Run } from '../job/run';
import type { Collector } from '../output/collector';
import type { Output, OutputName } from '../output/output';
import { Cleaner, type CleanerOptions } from '../output/screen/cleaner';
import { WINDOWS } from '../support/runtime';
import type { Collection } from './collect';

/** More than any program has queries under way. One that never reads the answers must not fill the host's memory. */
const MOST_UNREAD_ANSWERS = 4096;

/** Cleans one output of a job as it comes. On a pty it is also the terminal that the job's programs query, which is the host's own unless `sink` has one. */
export function cleanOutput(run: Run, output: Output, sink: CleanerOptions): Cleaner {
  const pty = run.command.pty && !sink.terminal ? run.facade.pty : undefined;
  const answer = (text: string): void => {
    // The console of Windows answers for itself.
    if (!pty || WINDOWS || pty.writableLength > MOST_UNREAD_ANSWERS) return;
    // The end of the input is the user's. The terminal still answers after it.
    if (pty.writableFinished) pty._write(Buffer.from(text), 'utf8', () => {});
    else if (pty.writable) pty.write(text);
  };
  const { commit, skip } = sink;
  const cleaner = new Cleaner({
    commit,
    skip,
    terminal: pty ? { columns: pty.columns, rows: pty.rows, answer } : sink.terminal,
  });
  output.watchers.add((chunk) => chunk && cleaner.write(chunk));
  return cleaner;
}

type Collectors = Record<OutputName, Collector>;

/** Fills the `open` collectors with clean text, and lets go of them at `end`. If memory runs out, the job is stopped and `end` throws. */
export function collectClean(
  collection: Collection,
  open: Collectors | undefined,
): { soFar(): Collectors; skippedBytes(): number; end(): void } {
  let failure: unknown;
  let skippedBytes = 0;
  const skip = ({ length }: Buffer): void => void (skippedBytes += length);
  const cleanerOf = (name: OutputName): Cleaner | undefined => {
    if (name === 'stderr' && collection.run.command.pty) return undefined;
    const commit = (text: string): void => {
      try {
        if (!failure) open?.[name].push(Buffer.from(text));
      } catch (error) {
        failure = error;
        collection.run.stop('terminate');
      }
    };
    return cleanOutput(collection.run, collection[name], { commit, skip });
  };
  const cleaners = { stdout: cleanerOf('stdout'), stderr: cleanerOf('stderr') };
  const withLive = (name: OutputName): Collector => {
    const live = Buffer.from(cleaners[name]?.shown() ?? '');
    return open![name].with(live);
  };
  return {
    soFar: () => ({ stdout: withLive('stdout'), stderr: withLive('stderr') }),
    skippedBytes: () => skippedBytes,
    end() {
      cleaners.stdout?.end();
      cleaners.stderr?.end();
      open = undefined;
      if (failure) throw failure;
    },
  };
}
