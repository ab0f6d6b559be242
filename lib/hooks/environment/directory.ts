import { homedir, userInfo } from 'node:os';
import { basename, dirname, isAbsolute } from 'node:path';
import { invalid, unlessThrown } from '../../support/errors';
import { oneOf, record, text } from '../../support/validate';

/** Where hooks were configured: in a project's file, the user's own, one given explicitly, or no file. */
export type HookSource =
  { kind: 'project' | 'user' | 'explicit'; file: string } | { kind: 'named'; name: string };

/** The directory in which a source's hooks run, or undefined if it has none. Never the host's own by default. */
export function workingDirectoryFor(source: HookSource, projectRoot?: string): string | undefined {
  oneOf('source.kind', record('source', source).kind, ['project', 'user', 'explicit', 'named']);
  const root = projectRoot === undefined ? undefined : absolute('projectRoot', projectRoot);
  if (source.kind === 'named') return root;
  const folder = dirname(absolute('source.file', source.file));
  if (source.kind === 'user') return folder;
  // A project keeps its settings in a folder such as .cursor, directly under its root.
  return root ?? (source.kind === 'project' && basename(folder).startsWith('.') ? dirname(folder) : folder);
}

export function knownHome(): string | undefined {
  // A container's user may have no entry in the user database.
  return unlessThrown(homedir);
}

export function usersShell(): string {
  return process.env.SHELL || unlessThrown(() => userInfo().shell) || '/bin/sh';
}

function absolute(name: string, path: string): string {
  if (isAbsolute(text(name, path))) return path;
  throw invalid(name, 'an absolute path', path);
}
