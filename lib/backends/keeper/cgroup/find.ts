// Chooses the cgroup in which a job gets its own. The keeper makes that one: native/keeper/cgroup.cc.
import {
  accessSync,
  constants,
  existsSync,
  readFileSync,
  realpathSync,
  statSync,
  statfsSync,
  writeFileSync,
} from '../../../node-internals/fs';
import { basename, dirname, join, relative } from 'node:path';
import { codedError, errorMessage, type CodedError } from '../../../support/errors';
import type { Limits } from '../../../support/facts';

const PREFIX = 'spawn-in-job-';
const CGROUP2_MAGIC = 0x63677270;
const DELEGATE = 'systemd-run --user --scope -p Delegate=yes';
/** The kernel gives controllers only to the children of a cgroup that holds no process. */
const STEP_ASIDE = `sh -c 'c=/sys/fs/cgroup$(sed -n s/^0:://p /proc/self/cgroup)/host; mkdir $c && echo $$ >$c/cgroup.procs && exec "$@"' sh`;

export function unavailable(because: string, cause?: unknown): CodedError {
  return codedError(
    'ERR_CGROUP_UNAVAILABLE',
    `The job can have no cgroup: ${because}`,
    cause ? { cause } : {},
  );
}

function undelegated(because: string): CodedError {
  return unavailable(
    `${because}. To get a delegated one, start the host with: ${DELEGATE} ${STEP_ASIDE} COMMAND`,
  );
}

/** A path for a job's cgroup, in a folder that is ready for its limits. Throws an error that says what is missing. */
export function placeCgroup(given: string | true, limits: Limits): string {
  const parent = chooseParent(given);
  if (limits.processes !== undefined) enable('pids', parent);
  try {
    enable('memory', parent);
  } catch (error) {
    // With no limit, it only counts the peak.
    if (limits.memoryBytes !== undefined) throw error;
  }
  return join(parent, `${PREFIX}${process.pid}-${crypto.randomUUID().slice(-12)}`);
}

/** Changes nothing. */
export function chooseParent(given: string | true): string {
  const own = ownCgroup();
  const parent = given === true ? delegatedAround(own) : named(given);
  // Moving a process takes the right to write where its old and new cgroups meet.
  let meeting = parent;
  while (relative(meeting, own).split('/')[0] === '..') meeting = dirname(meeting);
  if (isWritable(join(meeting, 'cgroup.procs'))) return parent;
  throw undelegated(`the host runs in ${own}, and may not move a process from there to ${parent}`);
}

/** Why a job in `parent` cannot have this controller, if it cannot. Changes nothing. */
export function obstacleTo(controller: string, parent: string): string | undefined {
  if (wordsOf(parent, 'cgroup.subtree_control').includes(controller)) return undefined;
  if (!wordsOf(parent, 'cgroup.controllers').includes(controller))
    return `${parent} was not given the ${controller} controller`;
  if (wordsOf(parent, 'cgroup.procs').length === 0) return undefined;
  return `${parent} holds processes, so the kernel gives its children no ${controller} controller`;
}

function enable(controller: string, parent: string): void {
  const obstacle = obstacleTo(controller, parent);
  if (obstacle !== undefined) throw undelegated(obstacle);
  if (wordsOf(parent, 'cgroup.subtree_control').includes(controller)) return;
  try {
    writeFileSync(join(parent, 'cgroup.subtree_control'), `+${controller}`);
  } catch (error) {
    throw undelegated(`the ${controller} controller cannot be turned on: ${errorMessage(error)}`);
  }
}

function named(given: string): string {
  if (!existsSync(given)) throw unavailable(`${given} does not exist`);
  const folder = realpathSync(given);
  if (!isCgroup(folder)) throw unavailable(`${given} is no cgroup v2 folder`);
  if (!isWritable(folder)) throw undelegated(`${given} is not delegated to this user`);
  return folder;
}

/** The cgroup that the host has stepped aside from, or else its own. Going further up would leave the host's limits. */
function delegatedAround(own: string): string {
  // What lies above a unit is systemd's, and what lies above a job is beyond that job's reach.
  const isTop = /\.(scope|service)$/.test(own) || basename(own).startsWith(PREFIX);
  const found = (isTop ? [own] : [dirname(own), own]).find(isDelegated);
  if (found !== undefined) return found;
  if (process.geteuid?.() === 0)
    throw unavailable('root owns every cgroup, so the folder to use must be named');
  throw undelegated(`the host's own, ${own}, is not delegated to this user`);
}

function isDelegated(folder: string): boolean {
  if (!isCgroup(folder) || folder.endsWith('.slice') || !isWritable(folder)) return false;
  const user = process.geteuid?.();
  if (statSync(folder).uid !== user) return false;
  // Owning proves nothing for root, but the top of a container's view was given to it. The system's top has no type.
  return user !== 0 || (!isCgroup(dirname(folder)) && existsSync(join(folder, 'cgroup.type')));
}

function ownCgroup(): string {
  const listed = existsSync('/proc/self/cgroup') ? readFileSync('/proc/self/cgroup', 'utf8') : '';
  const path = /^0::(.*)$/m.exec(listed)?.[1];
  const mounts = readFileSync('/proc/self/mountinfo', 'utf8').matchAll(
    /^(?:\S+ ){3}(\S+) (\S+) .* - cgroup2 /gm,
  );
  const unescape = (text = ''): string =>
    text.replace(/\\(\d{3})/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8)));
  for (const [, root, mountPoint] of mounts) {
    const below = path === undefined ? '..' : relative(unescape(root), path);
    if (below.split('/')[0] !== '..') return join(unescape(mountPoint), below);
  }
  throw unavailable('cgroup v2 is not mounted here');
}

function isCgroup(folder: string): boolean {
  return existsSync(join(folder, 'cgroup.procs')) && statfsSync(folder).type === CGROUP2_MAGIC;
}

function isWritable(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

function wordsOf(folder: string, file: string): string[] {
  return readFileSync(join(folder, file), 'utf8').match(/\S+/g) ?? [];
}
