// The modes that the host's terminal goes back to when a job is cut short. The system does not say who changed them,
// so all jobs on the terminal share one record, which follows each change that is known to be meant.
import type { ReadStream } from 'node:tty';
import { optionalAddon } from '../../addon/load';
import type { PosixAddon } from '../../addon/posix-addon';

/** One job's claim on that record. */
export interface SavedModes {
  restore(): void;
  /** Ends the claim, and takes the modes as they are now to be meant. */
  end(): void;
}

let jobs = 0;
let meant: Buffer | undefined;
let stopFollowing: (() => void) | undefined;

/** Call it before the job starts. Undefined on Windows, and without the addon. */
export function saveModes(): SavedModes | undefined {
  const addon = process.platform === 'win32' ? undefined : optionalAddon();
  if (!addon) return undefined;
  record(addon);
  if (jobs++ === 0) stopFollowing = afterRawModeIsSet(() => (meant = addon.terminalModes()?.bytes));
  return {
    restore: () => meant && addon.restoreTerminalModes(meant),
    end: () => (--jobs === 0 ? stopFollowing?.() : record(addon)),
  };
}

function record(addon: PosixAddon): void {
  const modes = addon.terminalModes();
  // With echo off, another job may be in the middle of a prompt.
  if (jobs === 0 || modes?.echoes) meant = modes?.bytes;
}

/** `setRawMode` is how a Node program, and its `readline`, sets modes. There is no event for it. */
function afterRawModeIsSet(then: () => void): () => void {
  const { prototype } = (require('node:tty') as typeof import('node:tty')).ReadStream;
  const plain = Reflect.get(prototype, 'setRawMode');
  function setRawMode(this: ReadStream, raw: boolean): ReadStream {
    const wasRaw = this.isRaw;
    const result = plain.call(this, raw);
    if (jobs > 0 && this.isRaw !== wasRaw) then();
    return result;
  }
  Reflect.set(prototype, 'setRawMode', setRawMode);
  return () => {
    if (prototype.setRawMode === setRawMode) prototype.setRawMode = plain;
  };
}
