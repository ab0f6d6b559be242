// The process trees of the self-test. Each prints "ready" once it is set up. Whatever escapes ends by itself, as soon as
// nobody reads its output and within half a minute at most.
import { existsSync } from '../../node-internals/fs';
import { join } from 'node:path';
import type { Capabilities } from '../../job/types';

export interface Shape {
  name: string;
  /** The words of a probe, or a command of its own. */
  tree: { probe: string[] } | { file: string; args: string[] };
  endedBy: 'terminate' | 'root-exit' | 'host-kill';
  promised: (found: Capabilities) => boolean;
}

export const PROBE = join(__dirname, '..', 'cli', 'probe.js');

const always = (): boolean => true;
const withDaemons = (found: Capabilities): boolean => found.containsDaemons;

/** One for each thing that a mechanism can promise. */
export const PROMISES: readonly Shape[] = [
  {
    name: 'a child that ignores TERM ends',
    tree: { probe: ['parent'] },
    endedBy: 'terminate',
    promised: always,
  },
  { name: 'a daemon ends', tree: { probe: ['daemonizer'] }, endedBy: 'terminate', promised: withDaemons },
  {
    name: 'a job ends with a killed host',
    tree: { probe: ['parent'] },
    endedBy: 'host-kill',
    promised: (found) => found.endsOnHostKill,
  },
];

const OF_PROBES: readonly Shape[] = [
  {
    name: 'a chain of detached children ends',
    tree: { probe: ['chain', '3'] },
    endedBy: 'terminate',
    promised: always,
  },
  {
    name: "a child ends with its root's exit",
    tree: { probe: ['parent', 'exit'] },
    endedBy: 'root-exit',
    promised: (found) => found.mechanism !== 'taskkill',
  },
  {
    name: "a detached child ends with its root's exit",
    tree: { probe: ['parent', 'detach', 'exit'] },
    endedBy: 'root-exit',
    promised: withDaemons,
  },
  {
    name: 'a daemon ends with a killed host',
    tree: { probe: ['daemonizer'] },
    endedBy: 'host-kill',
    promised: (found) => found.containsDaemons && found.endsOnHostKill,
  },
];

const IDLE = 'n=0; while [ $((n += 1)) -le 30 ] && echo; do sleep 1; done';
const HOP = 'hop() { [ "$1" -lt 500 ] && echo && sleep 0.05 && { hop $(($1 + 1)) & }; }';
/** Node cannot fork, and no shell can leave its session. */
const DOUBLE_FORK = `
  if (!fork) {
    POSIX::setsid();
    my $between = $$;
    fork and POSIX::_exit(0);
    1 while getppid == $between;
    exec '/bin/sh', '-c', 'echo ready; ${IDLE}';
  }
  wait;
  sleep 30;`;

const inShell = (script: string): Shape['tree'] => ({
  file: '/bin/sh',
  args: ['-c', `${script}; echo ready; exec sleep 30`],
});

const OF_OTHER_PROGRAMS: readonly Shape[] = [
  {
    name: 'a stopped child ends',
    tree: inShell(`{ ${IDLE}; } & kill -STOP $!`),
    endedBy: 'terminate',
    promised: always,
  },
  {
    name: 'a child that keeps changing its pid ends',
    tree: inShell(`trap '' TERM; ${HOP}; hop 0`),
    endedBy: 'terminate',
    promised: always,
  },
  {
    name: 'a fast double fork ends',
    tree: { file: '/usr/bin/perl', args: ['-MPOSIX', '-e', DOUBLE_FORK] },
    endedBy: 'terminate',
    promised: withDaemons,
  },
];

export function allShapes(): Shape[] {
  return [...PROMISES, ...OF_PROBES, ...(process.platform === 'win32' ? [] : OF_OTHER_PROGRAMS)];
}

/** The program that a shape needs and this system lacks, if any. */
export function missingProgram({ tree }: Shape): string | undefined {
  return 'file' in tree && !existsSync(tree.file) ? tree.file : undefined;
}
