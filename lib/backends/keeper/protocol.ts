// The keeper's messages: text fields, each ended by NUL. native/common/protocol.h is the other side.
import { requireAddon } from '../../addon/load';
import { systemError } from '../../support/errors';
import type { Member, Reason, RootExit } from '../../support/facts';
import { nameOfSignal } from '../../support/validate';
import { rootEnvironment, type Command } from '../command';
import type { Overrun, Plan, TreeEvent } from '../backend';
import { isEnviron } from '../host-environment';
import { encode, encodeFields, planFields } from '../wire';

export const PROTOCOL_VERSION = 5;

/** What the keeper refuses, and far more than any system lets a command have. */
const LONGEST_MESSAGE_BYTES = 64 * 2 ** 20;
const UV_E2BIG = -7;

export type KeeperMechanism = 'subreaper' | 'watched-group' | 'responsibility';

/** The running members, and what those that have finished used. */
export interface Census {
  members: Member[];
  finishedCpuMs: number;
  finishedPeakBytes: number;
  /** The host has counted, and knows nothing of those that have finished. */
  byHost: boolean;
}

export type KeeperMessage =
  | { type: 'ready'; version: number; subreaperErrno: number; seesProcesses: boolean; responsible?: boolean }
  | { type: 'forked'; pid: number }
  | { type: 'started' | 'give-up' | 'pong' }
  | { type: 'failed'; errno: number; cgroupStep: string | undefined }
  | { type: 'peak'; bytes: number }
  | { type: 'output'; chunk: Buffer }
  | Extract<TreeEvent, { type: 'root-exit' | 'stop' | 'kill' | 'escalation' | 'unfinished' | 'finished' }>
  | { type: 'members' | 'drained' | 'leftovers' | 'gone' | 'released'; census: Census };

/** `version` is the one that a keeper which has not been probed must have. */
export function encodeSpawn(
  mechanism: KeeperMechanism,
  command: Command,
  plan: Plan,
  version?: number,
): string | Buffer {
  const { cwd, uid, gid, terminal, session, inheritsDescriptors, stdio } = command;
  const ptyMaster = command.pty && stdio.length;
  const slots = stdio.map((_, slot) => slotCode(command, slot)).join('');
  const own = {
    version,
    mechanism,
    terminal,
    session,
    ptyMaster,
    inheritsDescriptors,
    oomScoreAdj: command.oomScoreAdj,
    uid,
    gid,
    cwd,
    stdio: slots,
  };
  const head = `${encode('spawn', planFields(plan))}${encodeFields(own)}`;
  const message = command.bytes
    ? Buffer.concat([Buffer.from(head), Buffer.from(encodeWords({ ...command, ...command.bytes }), 'latin1')])
    : head + encodeWords(command);
  const isTooLong =
    message.length > LONGEST_MESSAGE_BYTES / 3 && Buffer.byteLength(message) > LONGEST_MESSAGE_BYTES;
  if (isTooLong) throw systemError(UV_E2BIG, 'spawn');
  return message;
}

function encodeWords(command: Command): string {
  const env = rootEnvironment(command);
  let text = `file=${command.file}\0arg=${command.argv0}\0`;
  for (const arg of command.args) text += `arg=${arg}\0`;
  const fields = isEnviron(env) ? requireAddon('a job').environFields() : undefined;
  // A name that is not UTF-8 would arrive as another. Node leaves such a variable out.
  if (fields !== undefined && !fields.includes('\ufffd')) return text + fields;
  for (const name of Object.keys(env)) text += `env=${name}=${env[name]}\0`;
  return text;
}

/** What the root gets at this descriptor: the keeper's own, none, or stdout again. */
function slotCode({ stdio, mergeStderr }: Command, slot: number): '1' | '0' | 'm' {
  if (slot === 2 && mergeStderr) return 'm';
  return stdio[slot] === 'ignore' && slot > 2 ? '0' : '1';
}

/** Undefined for a message that this release does not know. */
export function decode(message: string): KeeperMessage | undefined {
  const [type, ...fields] = message.split('\0').slice(0, -1);
  const [first, second, third] = [Number(fields[0]), Number(fields[1]), Number(fields[2])];
  switch (type) {
    case 'ready':
      return {
        type,
        version: first,
        subreaperErrno: -second,
        seesProcesses: third === 1,
        responsible: fields[3] === '1',
      };
    case 'forked':
      return { type, pid: first };
    case 'failed':
      return { type, errno: -first, cgroupStep: fields[1] || undefined };
    case 'peak':
      return { type, bytes: first };
    case 'output':
      return { type, chunk: Buffer.from(fields[0] ?? '', 'hex') };
    case 'exit':
      return { type: 'root-exit', exit: toExit(first, second) };
    case 'finished':
      return { type, member: { pid: third, name: fields[3] ?? '', ...toExit(first, second) } };
    case 'stop':
    case 'kill': {
      const overrun = fields[1] ? { limit: fields[1] as Overrun['limit'], used: third } : undefined;
      return { type, reason: fields[0] as Reason, overrun };
    }
    case 'started':
    case 'escalation':
    case 'unfinished':
    case 'give-up':
    case 'pong':
      return { type };
    case 'members':
    case 'drained':
    case 'leftovers':
    case 'gone':
    case 'released':
      return {
        type,
        census: {
          members: toMembers(fields),
          finishedCpuMs: first / 1000,
          finishedPeakBytes: second,
          byHost: false,
        },
      };
    default:
      return undefined;
  }
}

function toExit(exitCode: number, signal: number): RootExit {
  if (signal === 0) return { exitCode, signalCode: null };
  // Node has no names for real-time signals, and would pass such a death off as exit code 0.
  return { exitCode: null, signalCode: nameOfSignal(signal) ?? (`SIG${signal}` as NodeJS.Signals) };
}

function toMembers(fields: readonly string[]): Member[] {
  const members: Member[] = [];
  for (let at = 2; at + 5 <= fields.length; at += 5) {
    const [pid, ppid, name = '', residentBytes, cpuMicros] = fields.slice(at, at + 5);
    members.push({
      pid: Number(pid),
      ppid: Number(ppid),
      name,
      residentBytes: Number(residentBytes),
      cpuMs: Number(cpuMicros) / 1000,
    });
  }
  return members;
}
