// @part durable-windows
import { createHash, randomUUID } from 'node:crypto';
import { join, resolve } from 'node:path';
import type { WindowsDurableAddon } from '../addon/durable-addon';
import { withKeeper } from '../addon/keeper-file';
import { loadBinaries, type Binaries } from '../addon/load';
import { keeperFailure } from '../backends/keeper/failure';
import { decode } from '../backends/keeper/protocol';
import { commandLine, resolveCommand } from '../backends/windows/command-line';
import { environmentBlock } from '../backends/windows/environment';
import { encode, encodeFields, planFields } from '../backends/wire';
import { discard, ownFolder } from '../files/private-folder';
import { existsSync, readFileSync, readdirSync, renameSync, writeFileSync } from '../node-internals/fs';
import { systemError, unlessThrown } from '../support/errors';
import { requireAnswer, type Launched, type Request } from './request';

/** A first start can be slow while a virus scanner reads the file. */
const START_MS = 30_000;
const UV_ENOTSUP = -4049;
const IN_JOB = "the host runs in a Job Object that forbids breakaway, whose end may be this job's too";

let program: { bytes: Buffer; name: string } | undefined;

export function launchOnWindows(dir: string, { command, plan, lock, fields }: Request): Launched {
  const binaries = loadBinaries() as Binaries<WindowsDurableAddon>;
  const { addon } = binaries;
  if (command.uid !== undefined || command.gid !== undefined) throw systemError(UV_ENOTSUP, 'spawn');
  const resolved = resolveCommand(command);
  const variables = environmentBlock(command.env).split('\0').filter(Boolean);
  const message = [
    encode('spawn', planFields(plan)),
    encodeFields({
      file: resolved.file,
      commandLine: commandLine(resolved),
      cwd: resolve(command.cwd ?? ''),
      hide: command.windowsHide,
      allowBreakaway: command.allowBreakaway,
    }),
    ...variables.map((env) => encodeFields({ env })),
    fields,
  ].join('');
  let letGo = (): void => {};
  try {
    const { hold, answers, isInJob } = addon.startDurableKeeper(
      withKeeper(binaries, (path) => copyOf(path, dir)),
      lock,
      message,
      START_MS,
    );
    letGo = () => addon.letGo(hold);
    requireAnswer(answers.map(decode));
    return { letGo, atRisk: isInJob ? IN_JOB : undefined };
  } catch (cause) {
    letGo();
    throw keeperFailure(command, cause);
  }
}

/** Windows would not let the package be upgraded or removed while one of its programs runs. */
function copyOf(keeperPath: string, dir: string): string {
  if (!program) {
    const bytes = readFileSync(keeperPath);
    program = { bytes, name: createHash('sha256').update(bytes).digest('hex').slice(0, 16) };
  }
  const { bytes, name } = program;
  const keepers = ownFolder(dir, 'keepers');
  const path = join(keepers, name, 'job-keeper.exe');
  if (existsSync(path)) return path;
  // Those of other releases go, unless they run.
  for (const other of readdirSync(keepers)) if (other !== name) discard(join(keepers, other));
  const draft = join(ownFolder(keepers, name), randomUUID());
  writeFileSync(draft, bytes);
  // Another host may have been first.
  unlessThrown(() => renameSync(draft, path));
  discard(draft);
  return path;
}
