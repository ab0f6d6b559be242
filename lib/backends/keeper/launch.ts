import type { ChildProcess } from 'node:child_process';
import type { Duplex } from 'node:stream';
import type { Binaries } from '../../addon/load';
import type { PosixAddon } from '../../addon/posix-addon';
import { HAS_LIBUV } from '../../support/runtime';
import type { KnownState, Launch, Notify, Plan } from '../backend';
import { withDistinctPipes, type Command, type StdioEntry } from '../command';
import { descriptorsOf, openStdio, type OpenStdio } from '../pipes';
import { encode } from '../wire';
import { mustAwaitStart } from './await-start';
import { keeperFailure } from './failure';
import { KeeperLink } from './link';
import { encodeSpawn, type KeeperMechanism } from './protocol';
import { TakenOutput } from './taken-output';
import { KeeperTree } from './tree';

/**
 * Starts a keeper, and leaves it to start the root. Given the `version` that it must have, it waits for the answer, and
 * a keeper that fails leaves no descriptor open.
 */
export function launch(
  binaries: Binaries<PosixAddon>,
  mechanism: KeeperMechanism,
  command: Command,
  plan: Plan,
  notify: Notify,
  state: KnownState,
  version?: number,
): Launch {
  const { addon } = binaries;
  const link = new KeeperLink(binaries, mechanism === 'responsibility');
  let pty: [master: number, slave: number] | undefined;
  let stdio: OpenStdio | undefined;
  let wiring: ChildProcess | undefined;
  let tree: KeeperTree | undefined;
  try {
    pty = command.pty && addon.openPty(command.pty.columns, command.pty.rows);
    stdio = openStdio(addon, pty ? onPty(command, ...pty) : withDistinctPipes(command));
    wiring = startKeeper(addon, link, stdio.entries, command);
    if (link.pid !== 0) {
      // The keeper is starting meanwhile.
      link.sendFirst(encodeSpawn(mechanism, command, plan, version));
      link.watch(() => tree?.catchUp());
    }
  } catch (cause) {
    link.close();
    stdio?.close();
    if (wiring?.connected) wiring.disconnect();
    for (const fd of pty ?? []) addon.closeDescriptor(fd);
    return { error: keeperFailure(command, cause, command.pty && !pty) };
  }

  const ends = stdio.handOver().slice(0, command.stdio.length);
  // A stream that closes frees its number, which can then only make the link take its time.
  if (!pty && !wiring && !command.startKeeper) link.outputs = ends.slice(1).filter((fd) => fd !== null);
  const taken = pty && new TakenOutput();
  const launched: Launch = {
    pipes: ends.map((fd, slot) => fd ?? (wiring?.stdio?.[slot] as Duplex | undefined) ?? null),
    unreadInput: stdio.unreadInput,
    pty: pty && { master: pty[0], slave: pty[1], taken, hangUp: () => link.send(encode('hang-up')) },
    carrier: link.pid !== 0 && command.stdio.includes('ipc') ? wiring : undefined,
  };
  const tell: Notify = (event) => {
    if (event.type === 'end' || event.type === 'failed') stdio.jobEnded();
    notify(event);
  };
  if (link.pid === 0) {
    link.close();
    wiring?.once('error', (cause) => tell({ type: 'failed', error: keeperFailure(command, cause) }));
    return launched;
  }
  launched.tree = tree = new KeeperTree({
    link,
    command,
    plan,
    countsAll: mechanism === 'subreaper',
    watched: true,
    notify: tell,
    state,
    taken,
  });
  if (version === undefined && !mustAwaitStart(addon, command, plan)) return launched;
  const answer = tree.takeAnswer();
  if (answer.type === 'started') {
    if (command.terminal || command.session) link.rememberRoot(answer.pid);
    return { ...launched, pid: answer.pid };
  }
  stdio.jobEnded();
  if (answer.error.code !== 'ERR_KEEPER_FAILED') return { ...launched, tree: undefined, error: answer.error };
  for (const fd of [...ends, ...(pty ?? [])]) if (fd !== null) addon.closeDescriptor(fd);
  if (wiring?.connected) wiring.disconnect();
  return { error: answer.error };
}

/** `command` with the descriptors of its keeper: the slave three times, the root's others, and the master. */
function onPty(command: Command, master: number, slave: number): Command {
  return { ...command, stdio: [slave, slave, slave, ...command.stdio.slice(3), master] };
}

/** Returns the child that holds the ipc channel or the runtime's own pipes, if the stdio needed one. */
function startKeeper(
  addon: PosixAddon,
  link: KeeperLink,
  entries: readonly StdioEntry[],
  { serialization, startKeeper: byCaller }: Command,
): ChildProcess | undefined {
  if (byCaller) {
    link.spawnBy(byCaller, entries.length);
    return undefined;
  }
  if (entries.every((entry) => typeof entry === 'number' || entry === 'ignore')) {
    link.spawn(descriptorsOf(entries));
    return undefined;
  }
  const { wireWithoutFork } =
    require('../../node-internals/wiring') as typeof import('../../node-internals/wiring');
  const wired = HAS_LIBUV && wireWithoutFork(addon, entries, serialization, (fds) => link.spawn(fds));
  return wired || link.spawnCarried(entries, serialization);
}
