/** What the addon of every system can tell of given processes. Both calls throw where the system shows none. */
export interface Inspector {
  /** For each pid in turn. Undefined for a process that has gone, or that the caller may not read. */
  argvOf(pids: Int32Array): (string[] | undefined)[];
  /**
   * Their listening TCP sockets, with addresses as bytes. `hidden`: the processes whose sockets the caller may not see.
   * `isolated`: the socket is in another network namespace.
   */
  listenersOf(pids: Int32Array): {
    found: { port: number; address: number[]; pid: number; isolated: boolean }[];
    hidden: number[];
  };
}
