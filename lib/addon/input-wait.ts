/** The POSIX addon's part in noticing a prompt. */
export interface InputWait {
  /**
   * Whether a thread of `pid` sleeps until it can read the pipe or terminal that `stat` names so. False where the
   * system does not say, as on macOS.
   */
  isWaitingToRead(pid: number, device: number, inode: number, isTerminal: boolean): boolean;
}
