import type { PtyAddon } from './pty-addon';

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
export interface PosixAddon extends PtyAddon {
  openLink(): number;
  /** Starts the keeper with these descriptors (-1: none) and its end of the socket after them. Returns its pid. */
  spawnKeeper(link: number, path: string, stdio: Int32Array, responsible: boolean): number;
  /** The keeper's end of the socket, for a keeper that `child_process` starts. */
  keeperEnd(link: number): number;
  /** Names the keeper that `child_process` started, and that the runtime reaps. */
  adoptKeeper(link: number, pid: number): void;
  /** Calls back from libuv's loop whenever there is something to receive. */
  watchLink(link: number, onReadable: () => void): void;
  /** Continues the keeper, in case it was stopped, and sends. False if some is still queued after `waitMs`. */
  sendToKeeper(link: number, message: string | undefined, waitMs: number): boolean;
  /** The messages that have arrived, after waiting up to `waitMs` for one. A last null is the socket's end. */
  receiveFromKeeper(link: number, waitMs: number): (string | null)[];
  referenceLink(link: number, referenced: boolean): void;
  /** The running members that the host can prove for itself; with `kill`, those that it then could not end. */
  findMembers(link: number, kill: boolean): ProcessInfo[];
  /** Lets `findMembers` know a root that is outside its keeper's session. */
  rememberRoot(link: number, pid: number): void;
  /** Ends the keeper if it still runs, reaps it and closes the socket. */
  closeLink(link: number): void;

  /** Two close-on-exec descriptors: the reading and the writing end of a pipe, or a socket pair. */
  openPair(realPipe: boolean): [number, number];
  /** Asks for a pipe to hold `bytes`. Only Linux can, and it may refuse. */
  enlargePipe(fd: number, bytes: number): void;
  /** Blocks for `waitMs` at most, and returns those that are ready. Makes `writing` (-1: none) non-blocking. */
  awaitDescriptors(reading: Int32Array, writing: number, waitMs: number): number[];
  /** Closes a descriptor from `openPair`. */
  closeDescriptor(fd: number): void;
  /** Gives up a descriptor from `openPair`, which the addon would otherwise close when its thread ends. */
  disownDescriptor(fd: number): void;

  /** Undefined without a controlling terminal, and in its background. */
  terminalModes(): { bytes: Buffer; echoes: boolean } | undefined;
  /** Undoes a prompt's or a full-screen program's changes to those modes. Does nothing in the background. */
  restoreTerminalModes(bytes: Buffer): void;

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
  /** Must follow at once on closing a libuv process whose spawn was refused before the fork. */
  mendRefusedProcess: () => void;
}
