import type { JobInput } from '../durable/request';
import type { Collection } from '../exec/collect';
import type { TerminalLink } from '../output/screen/emulator';
import type { Leader } from './leader';

export interface LineCollection extends Collection {
  /** For a durable job, whose input and pty the host has no descriptor of. */
  readonly distant?: {
    /** Until it settles, orders wait in the host, and would die with it. */
    readonly attached: Promise<unknown>;
    readonly input: JobInput | undefined;
    readonly terminal: TerminalLink | undefined;
    readonly leader: Pick<Leader, 'isWrapper' | 'users'> | undefined;
  };
}
