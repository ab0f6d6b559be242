// Starts a durable job's keeper, which takes the name's lock with it.
import { resolve } from 'node:path';
import type { PosixDurableAddon } from '../addon/durable-addon';
import { loadBinaries, type Binaries } from '../addon/load';
import type { PosixAddon } from '../addon/posix-addon';
import { keeperFailure } from '../backends/keeper/failure';
import { KeeperLink } from '../backends/keeper/link';
import { encodeSpawn, type KeeperMechanism, type KeeperMessage } from '../backends/keeper/protocol';
import { encodeFields } from '../backends/wire';
import { statSync } from '../node-internals/fs';
import { unlessThrown } from '../support/errors';
import { WINDOWS } from '../support/runtime';
import { addressOf } from './address';
import { requireAnswer, type JobInput, type Launched, type Request } from './request';
import type { JobRecord, Slot } from './slot';
import { riskAround } from './survival';

/** So that a burst of output seldom makes the job wait for its keeper. */
const PIPE_BYTES = 256 * 1024;

export interface Keeping {
  readonly leaseMs: number;
  readonly maxLogBytes: number;
}

/** Blocks until the root has been executed or has failed to be, which the job's events then tell. */
export function launch(
  slot: Slot,
  record: JobRecord,
  { leaseMs, maxLogBytes }: Keeping,
  request: Pick<Request, 'command' | 'plan' | 'lock' | 'side'>,
): Launched {
  const { key, interactive } = record;
  const { address, done } = addressOf(slot, record);
  const [events, log] = [slot.file('events', record), slot.file('log', record)];
  const hasSide = request.side !== undefined;
  const fields = encodeFields({ key, address, events, log, leaseMs, maxLogBytes, interactive, hasSide });
  try {
    const whole = { ...request, fields, interactive };
    if (!WINDOWS) return launchOnPosix(record.mechanism as KeeperMechanism, whole);
    const { launchOnWindows } = require('./launch-windows') as typeof import('./launch-windows');
    return launchOnWindows(resolve(slot.path, '..'), whole);
  } finally {
    done();
  }
}

function launchOnPosix(mechanism: KeeperMechanism, request: Request): Launched {
  const { command, plan, lock, fields, interactive, side } = request;
  const binaries = loadBinaries() as Binaries<PosixAddon & PosixDurableAddon>;
  const { addon } = binaries;
  const link = new KeeperLink(binaries);
  const opened: number[] = [];
  const own = (pair: [number, number]): [number, number] => (opened.push(...pair), pair);
  const given = typeof command.stdio[0] === 'number' ? command.stdio[0] : -1;
  try {
    const pty = command.pty && own(addon.openPty(command.pty.columns, command.pty.rows));
    const [output, stdout] = pty ?? own(addon.openPair(true, PIPE_BYTES));
    const [stdin, input] = pty ? [stdout, output] : interactive ? own(addon.openPair(true, 0)) : [given, -1];
    const stdio = [stdin, stdout, stdout, ...(command.stdio.slice(3) as number[])];
    link.spawn(
      Int32Array.of(
        ...stdio,
        output,
        addon.descriptorOfLock(lock),
        input,
        ...(side === undefined ? [] : [side]),
      ),
    );
    const message = encodeSpawn(mechanism, { ...command, stdio, mergeStderr: false }, plan);
    link.sendFirst(Buffer.concat([Buffer.from(message), Buffer.from(fields)]));
    requireAnswer(answersOf(link));
    const identify = (): JobInput => {
      // By path: Deno's `fstatSync` refuses a descriptor that Deno did not open.
      const { dev, ino } = statSync(`/dev/fd/${stdin}`);
      return { dev, ino, tty: pty && addon.nameOfPty(pty[0]) };
    };
    return {
      letGo: () => link.close(),
      atRisk: riskAround(),
      input: interactive ? unlessThrown(identify) : undefined,
    };
  } catch (cause) {
    link.close();
    throw keeperFailure(command, cause);
  } finally {
    for (const fd of opened) addon.closeDescriptor(fd);
  }
}

function* answersOf(link: KeeperLink): Generator<KeeperMessage> {
  for (let answers; (answers = link.awaitAnswers()).length > 0;) yield* answers;
}
