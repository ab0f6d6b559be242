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

/** The host's end of a keeper's control socket. A message is a list of fields, each ended by NUL. */
export interface KeeperLink {
  /** Starts the keeper with these descriptors (-1: none) and its own end of the socket after them. Returns its pid. */
  spawn(path: string, stdio: readonly number[], firstMessage: string): number;
  /** The keeper's end of the socket, for a keeper that `child_process` starts. */
  keeperEnd(): number;
  /** Names the keeper that `child_process` started, and that the runtime reaps. */
  adopt(pid: number): void;
  /** Calls back from libuv's loop when there is something to receive. */
  watch(onReadable: () => void): void;
  /** Continues the keeper, in case it was stopped, and sends. False if it does not take the message in time. */
  send(message: string, waitMs: number): boolean;
  /** The whole messages that have arrived, after waiting up to `waitMs` for one. A last null is the keeper's end. */
  receive(waitMs: number): (string | null)[];
  setReferenced(referenced: boolean): void;
  /** Ends the keeper if it still runs, reaps it and closes the socket. */
  close(): void;
}

/** The addon on Linux and macOS. Signals are numbers. A failed call throws with `code`, `errno` and `syscall`. */
export interface PosixAddon {
  KeeperLink: new () => KeeperLink;
  /** Two close-on-exec descriptors: the reading and the writing end of a pipe, or a socket pair. */
  openPair(realPipe: boolean): [number, number];
  /** Closes a descriptor from `openPair`. */
  closeDescriptor(fd: number): void;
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
