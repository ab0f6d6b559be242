/** A fixed number of slots, first come first served. */
export class Slots {
  readonly size: number;
  /** A set keeps the order of arrival, and lets any waiter leave. */
  readonly #waiters = new Set<() => void>();
  #taken = 0;
  #serving = false;

  constructor(size: number) {
    this.size = size;
  }

  /** Calls `granted` with a slot held: at once if one is free. The holder owes one `release()`. */
  request(granted: () => void): void {
    this.#waiters.add(granted);
    this.#serve();
  }

  /** Leaves the queue, holding nothing. */
  withdraw(granted: () => void): void {
    this.#waiters.delete(granted);
  }

  release(): void {
    this.#taken--;
    this.#serve();
  }

  #serve(): void {
    // A waiter may give its slot straight back; the loop under way passes it on, so the stack stays flat.
    if (this.#serving) return;
    this.#serving = true;
    for (const granted of this.#waiters) {
      if (this.#taken === this.size) break;
      this.#waiters.delete(granted);
      this.#taken++;
      granted();
    }
    this.#serving = false;
  }
}
