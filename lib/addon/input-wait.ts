/** The POSIX addon's part in noticing a prompt. */
export interface InputWait {
  /**
   * Whether a thread of `pid` sleeps until it can read the pipe or terminal that `stat` names so. Undefined where
   * the system does not say: on macOS, in gVisor, and of a process that the host may not trace.
   */
  isWaitingToRead(pid: number, device: number, inode: number, isTerminal: boolean): boolean | undefined;
  /** Whether the terminal makes signals of Ctrl-C and its like. */
  keysSignal(slave: number): boolean;
}
