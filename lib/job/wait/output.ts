import type { Output } from '../../output/output';
import { Search } from '../../output/search';
import { codedError } from '../../support/errors';
import { nextTurn, Timer } from '../../support/timer';
import type { Condition } from './condition';

/** How long a match that more output could still lengthen, such as a number's first digits, waits for it. */
const SETTLE_MS = 100;

export function watchOutput(
  outputs: readonly Output[],
  wanted: string | RegExp,
  onlyNew: boolean,
  found: (match: RegExpMatchArray) => void,
): Condition {
  if (outputs.length === 0) {
    throw codedError(
      'ERR_INVALID_STATE',
      "waitFor() cannot see the job's output: neither stdout nor stderr is a 'pipe' to the host",
    );
  }
  let unsettled: RegExpMatchArray | undefined;
  let timer: Timer | undefined;
  const settle = (): void => unsettled && found(unsettled);

  const watching = outputs.map((output) => {
    const search = new Search(wanted, output.encoding);
    const watcher = (chunk: Buffer | null): void => {
      const match = chunk && search.feed(chunk);
      if (!match) return;
      const open = match.index + match[0].length === match.input.length && !match[0].endsWith('\n');
      if (typeof wanted === 'string' || !open) return found(match);
      unsettled = match;
      // Timers run before I/O, so after a stall the rest gets one turn of the loop to arrive.
      timer ??= new Timer(SETTLE_MS, () => nextTurn(settle));
    };
    output.watchers.add(watcher);
    if (!onlyNew) watcher(output.recent());
    return { output, watcher };
  });

  return {
    checkOnceMore: settle,
    stop() {
      timer?.cancel();
      for (const { output, watcher } of watching) output.watchers.delete(watcher);
    },
  };
}
