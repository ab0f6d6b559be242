import { chmodSync } from '../../node-internals/fs';
import { getSystemErrorName } from 'node:util';
import { errorCode, errorMessage, unlessThrown } from '../../support/errors';
import { loadBinaries, type Binaries } from '../../addon/load';
import type { PosixAddon } from '../../addon/posix-addon';
import { noBinaries, type Backend, type Obstacle } from '../backend';
import { encode } from '../wire';
import { SHORTAGES } from './failure';
import { launch } from './launch';
import { KeeperLink } from './link';
import { PROTOCOL_VERSION, type KeeperMechanism, type KeeperMessage } from './protocol';

type Readiness = Extract<KeeperMessage, { type: 'ready' }>;

const WHY_BLIND =
  process.platform === 'darwin'
    ? 'a sandbox denies the sysctl kern.proc.pid'
    : '/proc is hidden, or shows another pid namespace';
const NOT_RESPONSIBLE =
  "macOS's private responsibility calls are missing or denied, or did not name the keeper for a child of its own";

let probed: Readiness | string | undefined;
let unprobedFailed = false;

/** The backend for a mechanism that has a keeper, or why it cannot be had. */
export function keeperBackend(mechanism: KeeperMechanism): Backend | Obstacle {
  const binaries = loadBinaries<PosixAddon>();
  if (typeof binaries === 'string') return noBinaries(binaries);
  probed ??= probe(binaries);
  if (typeof probed === 'string') return noBinaries(`${named(binaries)} ${probed}`);

  const adopts = mechanism === 'subreaper';
  if (adopts && probed.subreaperErrno !== 0) {
    const degradedBecause = `the system refuses PR_SET_CHILD_SUBREAPER (${getSystemErrorName(probed.subreaperErrno)})`;
    return { degradedCode: 'NO_SUBREAPER', degradedBecause };
  }
  const blind = probed.seesProcesses ? undefined : WHY_BLIND;
  if (!adopts && blind) return { degradedCode: 'NO_PROC', degradedBecause: blind };
  if (mechanism === 'responsibility') {
    const answer = probe(binaries, true);
    if (typeof answer === 'string') return noBinaries(`${named(binaries)} ${answer}`);
    if (!answer.responsible) return { degradedCode: 'NO_SUBREAPER', degradedBecause: NOT_RESPONSIBLE };
  }
  return {
    capabilities: {
      ...promisesOf(mechanism),
      ...(blind && {
        limits: 'none',
        degradedCode: 'NO_PROC',
        degradedBecause: `${blind}: members cannot be listed, and some get KILL with no stop request`,
      }),
    },
    launch: (...request) => launch(binaries, mechanism, ...request),
  };
}

/**
 * A backend for the first job, which spares it the probe: its keeper starts nothing unless all is well. If the launch
 * fails with `ERR_KEEPER_FAILED`, the probe can find out why. Undefined once either has happened.
 */
export function unprobedBackend(mechanism: KeeperMechanism): Backend | undefined {
  const binaries = probed === undefined && !unprobedFailed ? loadBinaries<PosixAddon>() : '';
  if (typeof binaries === 'string') return undefined;
  return {
    capabilities: promisesOf(mechanism),
    launch(...request) {
      const launched = launch(binaries, mechanism, ...request, PROTOCOL_VERSION);
      if (launched.pid !== undefined)
        probed = { type: 'ready', version: PROTOCOL_VERSION, subreaperErrno: 0, seesProcesses: true };
      unprobedFailed = launched.error?.code === 'ERR_KEEPER_FAILED';
      return launched;
    },
  };
}

function named(binaries: Binaries<PosixAddon>): string {
  return unlessThrown(() => `the keeper (${binaries.keeperPath})`) ?? 'the keeper';
}

function promisesOf(mechanism: KeeperMechanism): Backend['capabilities'] {
  const holdsOrphans = mechanism !== 'watched-group';
  return {
    mechanism,
    containsDaemons: holdsOrphans,
    endsOnHostKill: true,
    containsTerminalJobs: holdsOrphans,
    limits: 'sampled',
  };
}

/** Runs the keeper once, to learn whether it runs here and what the system lets it do. */
function probe(binaries: Binaries<PosixAddon>, responsible = false, mayMend = true): Readiness | string {
  const link = new KeeperLink(binaries, responsible);
  try {
    link.spawn(Int32Array.of(-1, -1, -1));
    link.sendFirst(encode('probe', { responsible }));
    const [answer] = link.awaitAnswers();
    if (answer?.type !== 'ready') return 'gave no answer';
    return answer.version === PROTOCOL_VERSION ? answer : 'belongs to another release';
  } catch (error) {
    if (SHORTAGES.includes(errorCode(error))) throw error;
    if (mayMend && errorCode(error) === 'EACCES' && makeRunnable(binaries.keeperPath))
      return probe(binaries, responsible, false);
    return `cannot run: ${errorMessage(error)}`;
  } finally {
    link.close();
  }
}

/** Some archives and package managers drop the run bit. */
function makeRunnable(path: string): boolean {
  try {
    chmodSync(path, 0o755);
    return true;
  } catch {
    return false;
  }
}
