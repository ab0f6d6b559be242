// @part each

/** Node's C++ side of a module. Undefined under the permission model, and wherever else it cannot be had. */
export function bindingOf<Binding>(name: 'fs' | 'spawn_sync'): Binding | undefined {
  // With --pending-deprecation the program would be blamed for this call.
  const hushed = !process.noDeprecation && Reflect.set(process, 'noDeprecation', true);
  try {
    return (process as unknown as { binding(name: string): Binding }).binding(name);
  } catch {
    return undefined;
  } finally {
    if (hushed) delete process.noDeprecation;
  }
}
