import type { Command, StdioEntry } from '../backends/command';
import type { Descriptor, Request } from '../node-internals/child-process';
import { WINDOWS } from '../support/runtime';

/** Reads a request as Node's binding does. */
export function toCommand(request: Request): Command {
  const [argv0 = request.file, ...args] = Array.from(request.args ?? [], (arg) => `${arg as string}`);
  const stdio = request.stdio.map(toEntry);
  const windowsHide = request.windowsHide === true;
  // libuv gives a hidden child a console of its own, unless it inherits a descriptor.
  const ownConsole = WINDOWS && windowsHide && !stdio.some((entry) => typeof entry === 'number');
  return {
    file: request.file,
    argv0,
    args,
    cwd: (typeof request.cwd === 'string' && request.cwd) || undefined,
    env: request.envPairs ? toEnvironment(request.envPairs) : { ...(process.env as Record<string, string>) },
    stdio,
    uid: request.uid ?? undefined,
    gid: request.gid ?? undefined,
    serialization: 'json',
    realPipes: false,
    mergeStderr: false,
    terminal: !request.detached && !ownConsole,
    // The host may set modes of its own while a child runs.
    restoresTerminal: false,
    pty: undefined,
    session: request.detached === true,
    // On macOS libuv closes them.
    inheritsDescriptors: process.platform === 'linux',
    windowsVerbatimArguments: request.windowsVerbatimArguments === true,
    windowsHide,
    allowBreakaway: false,
    startRoot: undefined,
    barePipes: true,
  };
}

/** The channel is a pipe like any other here: Node runs it, and has named it in the environment. */
function toEntry(descriptor: Descriptor): StdioEntry {
  if (descriptor.type === 'wrap') return descriptor.handle.fd;
  return descriptor.type === 'fd' || descriptor.type === 'inherit' ? descriptor.fd : descriptor.type;
}

function toEnvironment(pairs: readonly string[]): Record<string, string> {
  const env = Object.create(null) as Record<string, string>;
  for (const pair of pairs) {
    // Windows has names that begin with the sign.
    const sign = pair.indexOf('=', 1);
    if (sign > 0) env[pair.slice(0, sign)] = pair.slice(sign + 1);
  }
  return env;
}
