// Node marks what it inherits as close-on-exec, like all that it opens, so the two must be told apart by their kind.
import type { Stats } from 'node:fs';
import { constants, fstatSync, lstatSync, readdirSync } from '../node-internals/fs';
import { unlessThrown } from '../support/errors';

const LINUX = process.platform === 'linux';
const FOLDER = LINUX ? '/proc/self/fd' : '/dev/fd';
/** A stdio list has a slot for every lower number. */
const HIGHEST = 65_535;

type Open = readonly [fd: number, stats: Stats];

/** The `stdio` that passes on every inherited descriptor under its own number. Call it before opening any file. */
export function inheritedStdio(): ('inherit' | 'ignore')[] {
  const open = openDescriptors();
  const own = new Set(runtimesOwn(open).map(([fd]) => fd));
  for (const fd of jobserver()) own.delete(fd);
  const passed = new Set([0, 1, 2, ...open.map(([fd]) => fd).filter((fd) => !own.has(fd))]);
  return Array.from({ length: Math.max(...passed) + 1 }, (_, fd) => (passed.has(fd) ? 'inherit' : 'ignore'));
}

/** Those above 2, in order. */
function openDescriptors(): Open[] {
  const listed = process.platform === 'win32' ? [] : (unlessThrown(() => readdirSync(FOLDER)) ?? []);
  const numbers = listed.map(Number).filter((fd) => fd > 2 && fd <= HIGHEST);
  // The listing's own descriptor is closed by now.
  return numbers
    .sort((a, b) => a - b)
    .flatMap((fd) => unlessThrown((): Open[] => [[fd, fstatSync(fd)]]) ?? []);
}

/** An event loop is a poller, followed by pipes and more pollers under the lowest numbers that were free. */
function runtimesOwn(open: readonly Open[]): Open[] {
  const start = open.findIndex(([, stats]) => isPoller(stats));
  const first = open[start]?.[0];
  const run = first === undefined ? [] : open.slice(start).filter(([fd], index) => fd === first + index);
  // A process has no use for both ends of a pipe that it was given. Only Linux shows which ends belong together.
  const pipes = run.filter(([, stats]) => stats.isFIFO());
  const isPaired = ([fd, { ino }]: Open): boolean =>
    pipes.some(([other, stats]) => stats.ino === ino && (accessOf(fd) ^ accessOf(other)) === 0o600);
  return [...open.filter(([, stats]) => isPoller(stats)), ...(LINUX ? pipes.filter(isPaired) : pipes)];
}

/** An epoll, eventfd or io_uring has no file type, and a kqueue is a FIFO without permissions. */
function isPoller({ mode }: Stats): boolean {
  return (mode & constants.S_IFMT) === 0 || mode === constants.S_IFIFO;
}

/** The permissions of the link say whether the descriptor reads, writes or does both. */
function accessOf(fd: number): number {
  return lstatSync(`${FOLDER}/${fd}`).mode & 0o600;
}

/** Make does hand down both ends of a pipe, and says so. */
function jobserver(): number[] {
  const flags = `${process.env.MAKEFLAGS} ${process.env.CARGO_MAKEFLAGS}`;
  return [...flags.matchAll(/--jobserver-(?:auth|fds)=(\d+),(\d+)/g)].flatMap((match) =>
    match.slice(1).map(Number),
  );
}
