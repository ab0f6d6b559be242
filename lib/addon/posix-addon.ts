import type { Activity, Helpers } from '../support/facts';

/** One row of the process table. */
export interface ProcessInfo {
  pid: number;
  ppid: number;
  pgid: number;
  sid: number;
  /** As `ps` shows it: `R`, `S`, `D`, `T`, `Z` and so on. */
  state: string;
  /** A `Z` with more than one thread still runs. */
  threads: number;
  /** In a unit of the system's own. With the pid, it tells a process from a later one with that pid. */
  startTime: number;
  name: string;
  residentBytes: number;
  cpuMs: number;
}

/**
 * The addon on Linux and macOS. Signals are numbers. A failed call throws with `code`, `errno` and `syscall`.
 * A link is the host's end of a keeper's control socket.
 */
export interface PosixAddon {
  /** For Bun and Deno, before any other call: a thread then watches descriptors. */
  doWithoutLibuv(): void;

  /** These four need libuv. Whether this thread may call `environFields`. */
  readsEnviron(): boolean;
  /** The process's variables, as the `env` fields of a `spawn` message. */
  environFields(): string;
  /** Differs for another file at that path, or one that has been changed. Undefined if there is none. */
  identityOf(this: void, path: string): string | undefined;
  /** Undefined if the file cannot be read. */
  bytesOf(path: string): Buffer | undefined;

  /** It first opens the null device on each of 0, 1 and 2 that is closed. */
  openLink(): number;
  /** Starts the keeper with these descriptors (-1: none) and its end of the socket after them. Returns its pid. */
  spawnKeeper(link: number, path: string, stdio: Int32Array, responsible: boolean): number;
  /** The keeper's end of the socket, for a keeper that `child_process` starts. */
  keeperEnd(link: number): number;
  /** Names the keeper that `child_process` started, and that the runtime reaps. */
  adoptKeeper(link: number, pid: number): void;
  /** Calls back from the event loop whenever there is something to receive. */
  watchLink(link: number, onReadable: () => void): void;
  /** Continues the keeper, in case it was stopped, and sends. False if some is still queued after `waitMs`. */
  sendToKeeper(link: number, message: string | Buffer | undefined, waitMs: number): boolean;
  /** The messages that have arrived, after waiting up to `waitMs` for one. A last null is the socket's end. */
  receiveFromKeeper(link: number, waitMs: number): (string | null)[];
  /**
   * Waits up to 1 ms for something to receive, and then makes the call of `watchLink` ahead of the event loop, unless one
   * of `outputs` has unread bytes. Does nothing without libuv.
   */
  hurryLink(link: number, outputs: Int32Array): void;
  referenceLink(link: number, referenced: boolean): void;
  /** Sends KILL to the group of `root`, if that is the keeper's child. False if it is not, or the system cannot tell. */
  killRootGroup(link: number, root: number): boolean;
  /** The running members that the host can prove for itself; with `kill`, those that it then could not end. */
  findMembers(link: number, kill: boolean): ProcessInfo[];
  /** Lets `findMembers` know a root that is outside its keeper's session. */
  rememberRoot(link: number, pid: number): void;
  /** Closes the socket, and kills the keeper if it still runs. It is reaped in the background. */
  closeLink(link: number): void;

  /**
   * Two close-on-exec descriptors: the reading and the writing end of a pipe, or a socket pair. Linux is asked to let
   * a pipe hold `bytes`, and any system to let the second socket send as many, unless that is 0.
   */
  openPair(realPipe: boolean, bytes: number): [number, number];
  /** Makes `fd` one end of a new socket pair, and returns the other as `openPair` would. */
  reconnect(fd: number): number;
  openPty(columns: number, rows: number): [master: number, slave: number];
  /** Makes it non-blocking, and calls back from the event loop whenever it is ready; at first, to be read. */
  watchDescriptor(fd: number, onReady: () => void): void;
  setWatched(fd: number, reading: boolean, writing: boolean): void;
  referenceDescriptor(fd: number, referenced: boolean): void;
  /** These two return a count, which is 0 if they would have to wait, or -1 once the other side has gone. */
  readDescriptor(fd: number, into: Buffer): number;
  writeDescriptor(fd: number, bytes: Uint8Array): number;
  /** What is waiting to be read from a pipe or a socket. 0 if that cannot be told. */
  unreadBytes(fd: number): number;
  /** Blocks for `waitMs` at most, and returns those that are ready. Makes `writing` (-1: none) non-blocking. */
  awaitDescriptors(reading: Int32Array, writing: number, waitMs: number): number[];
  /** Closes a descriptor from `openPair` or `openPty`. */
  closeDescriptor(fd: number): void;
  /** Gives up a descriptor from `openPair`, which the addon would otherwise close when its thread ends. */
  disownDescriptor(fd: number): void;

  resizePty(master: number, columns: number, rows: number): void;
  /** Its size in pixels, which `resizePty` clears. */
  setPtyPixels(master: number, width: number, height: number): void;
  /** The slave's path. */
  nameOfPty(master: number): string;
  /** The foreground process group; 0 or less if there is none. */
  foregroundOfPty(master: number): number;
  /** Has the kernel send INT, QUIT or TSTP to that group. */
  signalForeground(master: number, signal: number): boolean;
  /** The end-of-file character, while the terminal gathers input into lines. Otherwise -1. */
  lineEndingKey(slave: number): number;
  /** Types the end-of-file character, unless earlier input is still unread. */
  offerEndOfFile(master: number, slave: number): boolean;
  /** For any terminal: turns off all processing of its output. */
  passOutputThrough(fd: number): void;
  /** Undefined without a controlling terminal, and in its background. */
  terminalModes(): { bytes: Buffer; echoes: boolean } | undefined;
  /** Undoes a prompt's or a full-screen program's changes to those modes. Does nothing in the background. */
  restoreTerminalModes(bytes: Buffer): void;

  /** native/posix/activity.h, for a root with these descriptors. */
  openMeter(stdio: Int32Array): number;
  /** `pids` has parents before their children. */
  readMeter(meter: number, pids: Int32Array, session: number, keepsWork: boolean): [Activity, Helpers];
  /** If the last look found members reading a pipe that is still open: all the others. */
  pipeWriters(meter: number): number[];
  closeMeter(meter: number): void;

  /** Whether the process could reserve this much more memory. */
  canAllocate(bytes: number): boolean;
  setsid(): number;
  /** The caller's own process group. */
  getpgrp(): number;
  /** Refuses ids below 2 and the caller's own group with EINVAL. */
  killpg(pgid: number, signal: number): void;
  setChildSubreaper(on: boolean): void;
  isChildSubreaper(): boolean;
  /** Reaps a child that has exited; undefined while it runs. `signal` is 0 after a normal exit. */
  reapOrphan(pid: number): { exitCode: number; signal: number } | undefined;
  processTable(): ProcessInfo[];
  processInfo(pid: number): ProcessInfo | undefined;
  /** Signals `pid` only if it is still the process that started at `startTime`. */
  signalProcess(pid: number, startTime: number, signal: number): boolean;
}
