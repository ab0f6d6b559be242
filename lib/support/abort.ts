/** One real listener a signal: Node warns of a leak past ten, and many more jobs or waits may share it. */
const watches = new WeakMap<AbortSignal, { callbacks: Set<() => void>; listener: () => void }>();

/** Calls back when `signal` aborts, until the returned function is called. */
export function onAbort(signal: AbortSignal, callback: () => void): () => void {
  let watch = watches.get(signal);
  if (!watch) {
    const all = new Set<() => void>();
    watch = { callbacks: all, listener: () => all.forEach((each) => each()) };
    watches.set(signal, watch);
    signal.addEventListener('abort', watch.listener);
  }
  const { callbacks, listener } = watch;
  callbacks.add(callback);
  return () => {
    if (!callbacks.delete(callback) || callbacks.size > 0) return;
    watches.delete(signal);
    signal.removeEventListener('abort', listener);
  };
}
