/** What the addon of every system has for durable jobs. A lock is a number above 0. */
export interface DurableAddon {
  /** Returns 0 if somebody else holds it. An exclusive lock makes the file; a shared one throws `ENOENT` without it. */
  lockFile(path: string, exclusive: boolean): number;
  /** A keeper that has inherited the lock goes on holding it. */
  letGo(lock: number): void;
  /** Connects, sends one message, and blocks for `waitMs` at most, until the keeper has answered and hung up. */
  askKeeper(address: string, question: string, waitMs: number): string[];
}

export interface PosixDurableAddon extends DurableAddon {
  descriptorOfLock(lock: number): number;
  /** Names the pipe that is the process's stdout, among all that are open. `'0'` for any other kind of file. */
  stdoutOf(pid: number): string;
}

export interface WindowsDurableAddon extends DurableAddon {
  /** Blocks until the keeper has answered, or has ended. `hold` holds the job until it is let go, as a lock is. */
  startDurableKeeper(
    path: string,
    lock: number,
    message: string,
    waitMs: number,
  ): { hold: number; answers: string[]; isInJob: boolean };
  /** libuv's number for a Win32 error. */
  errnoOf(win32Error: number): number;
}
