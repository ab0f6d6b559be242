import type { PosixAddon } from '../../addon/posix-addon';
import { existsSync } from '../../node-internals/fs';
import { HAS_LIBUV } from '../../support/runtime';
import type { Plan } from '../backend';
import type { Command } from '../command';

/** Folders that belong to the system's package manager. */
const SYSTEM_PROGRAM = /^(\/usr)?\/s?bin\/[^/]+$/;

/**
 * Whether a launch blocks until the root has been executed, as `child_process` always does. It may return earlier only
 * if nothing that the caller does next can change the outcome. Waiting needlessly costs a fraction of a millisecond.
 */
export function mustAwaitStart(addon: PosixAddon, command: Command, plan: Plan): boolean {
  // A root outside the keeper's session is tied to the job only by being seen while it runs.
  if (command.terminal || command.session) return true;
  // A root does not start once its host has gone.
  if (plan.onHostExit === 'continue') return true;
  // The caller may remove the folder, or the program.
  return command.cwd !== undefined || !isInstalled(command, HAS_LIBUV ? addon.identityOf : existsSync);
}

function isInstalled({ file, env }: Command, exists: (path: string) => unknown): boolean {
  const found = file.includes('/')
    ? file
    : env.PATH?.split(':')
        .map((folder) => `${folder || '.'}/${file}`)
        .find((path) => exists(path));
  return found === process.execPath || SYSTEM_PROGRAM.test(found ?? '');
}
