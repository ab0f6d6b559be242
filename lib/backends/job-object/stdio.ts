import type { ChildProcess } from 'node:child_process';
import { Socket } from 'node:net';
import { Stream, type Duplex } from 'node:stream';
import { spawn } from '../uncontained';
import { codedError, systemError } from '../../support/errors';
import { HAS_LIBUV } from '../../support/runtime';
import type { JobLink, NativeStdio, WindowsAddon } from '../../addon/windows-addon';
import type { Command, StdioEntry } from '../command';
import { lent } from '../../node-internals/lent-streams';
import type { PipeEnd } from '../backend';
import { systemProgram } from '../windows/environment';

const UV_UNKNOWN = -4094;

/**
 * The root's descriptors. The addon makes what it can. An ipc channel and the handle inside a stream are the runtime's
 * secret, so `child_process` gives those to a carrier (the keeper's executable), and the addon takes them from there.
 */
export class Wiring {
  readonly nativeStdio: readonly NativeStdio[];
  readonly redirectsChannel: boolean;
  readonly #command: Command;
  #carrier: ChildProcess | undefined;

  constructor(command: Command, addon: WindowsAddon) {
    this.#command = command;
    this.nativeStdio = routesOf(command, addon);
    this.redirectsChannel = addon.sharesDescriptors && HAS_LIBUV;
  }

  /** Returns the carrier's pid, or 0 if none is needed. */
  startCarrier(keeperPath: string, link: JobLink): number {
    if (!this.nativeStdio.includes('carried')) return 0;
    const { stdio, serialization, startCarrier } = this.#command;
    const args = ['carry', link.listenForCarrier()];
    if (startCarrier) return startCarrier(keeperPath, args, systemProgram(''));
    const carrier = spawn(keeperPath, args, {
      stdio: stdio.map((entry, fd) => (this.nativeStdio[fd] === 'carried' ? entry : 'ignore')),
      serialization,
      cwd: systemProgram(''),
      // Off the console, where Ctrl-C would end it. It ends by itself when the link closes.
      detached: true,
      windowsHide: true,
    });
    this.#carrier = carrier.on('error', () => {});
    if (carrier.pid === undefined) throw systemError(carrier.exitCode ?? UV_UNKNOWN, `spawn ${keeperPath}`);
    carrier.unref();
    return carrier.pid;
  }

  /** The host's end of each pipe, given the descriptors of those that the addon made. */
  ends(fds: readonly number[]): PipeEnd[] {
    if (this.#command.barePipes) return fds.map((fd) => (fd === -1 ? null : fd));
    return fds.map((fd, index) =>
      fd === -1
        ? ((this.#carrier?.stdio[index] as Duplex | null | undefined) ?? null)
        : new Socket({ fd, readable: index > 0, writable: true }),
    );
  }

  /** After the start. Returns the carrier if it holds an ipc channel. */
  connect(): ChildProcess | undefined {
    const carrier = this.#carrier;
    if (!carrier) return undefined;
    for (const entry of this.#command.stdio) if (entry instanceof Stream) lent.add(entry);
    if (!this.#command.stdio.includes('ipc')) return undefined;
    if (!this.redirectsChannel) refuseHandles(carrier);
    return carrier;
  }

  /** After a failed start. */
  abandon(): void {
    this.#carrier?.kill();
    for (const stream of this.#carrier?.stdio ?? []) stream?.destroy();
  }
}

export function needsCarrier(command: Command, addon: WindowsAddon): boolean {
  return routesOf(command, addon).includes('carried');
}

function routesOf({ stdio, mergeStderr, startCarrier }: Command, addon: WindowsAddon): NativeStdio[] {
  const direct = addon.sharesDescriptors && HAS_LIBUV;
  const route = (entry: StdioEntry): NativeStdio => {
    if (entry === 'ignore' || (direct && typeof entry === 'number')) return entry;
    return direct && !startCarrier && entry !== 'ipc' && typeof entry !== 'object' ? entry : 'carried';
  };
  return stdio.map((entry, fd) => (fd === 2 && mergeStderr ? 'stdout' : route(entry)));
}

/** Windows copies a socket into one named process, and the runtime would name the carrier. */
function refuseHandles(carrier: ChildProcess): void {
  const send = carrier.send.bind(carrier) as (...parameters: unknown[]) => boolean;
  carrier.send = (...parameters: unknown[]): boolean => {
    if (!parameters[1] || typeof parameters[1] === 'function') return send(...parameters);
    throw codedError('ENOTSUP', "A socket or server cannot be sent to the root of a 'job-object' job");
  };
}
