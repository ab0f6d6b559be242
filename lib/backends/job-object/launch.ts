import { errorCode, ptyUnavailable, systemError } from '../../support/errors';
import { withKeeper } from '../../addon/keeper-file';
import type { Binaries } from '../../addon/load';
import type { WindowsAddon } from '../../addon/windows-addon';
import { rootEnvironment, type Command } from '../command';
import type { KnownState, Launch, Notify, PipeEnd, Plan } from '../backend';
import { keeperFailure } from '../keeper/failure';
import { commandLine, resolveCommand } from '../windows/command-line';
import { environmentBlock } from '../windows/environment';
import { encode, planFields } from '../wire';
import { adopt } from './adopt';
import { copyToConsole, offConsole } from './own-console';
import { needsCarrier, Wiring } from './stdio';
import { JobObjectTree } from './tree';

const UV_ENOTSUP = -4049;

/** Starts the root inside a new Job Object. */
export function launch(
  binaries: Binaries<WindowsAddon>,
  given: Command,
  plan: Plan,
  notify: Notify,
  state: KnownState,
): Launch {
  const ownConsole = plan.windowsStop === 'ctrl-c';
  const command = given.pty ? onConsole(binaries.addon, given, plan) : ownConsole ? offConsole(given) : given;
  const start = (keeperPath: string): Launch => {
    if (command.startRoot)
      return adopt(binaries, keeperPath, command, command.startRoot, plan, notify, state);
    const launched = startRoot(binaries, keeperPath, command, plan, notify, state);
    if (ownConsole) copyToConsole(given, launched.pipes);
    return launched;
  };
  // Most jobs have no keeper here.
  if (!ownConsole && plan.onHostExit !== 'continue' && !needsCarrier(command, binaries.addon))
    return start('');
  try {
    // The runtime starts a caller's child only once.
    const once = command.startRoot ?? command.startCarrier;
    return once ? start(binaries.keeperPath) : withKeeper(binaries, start);
  } catch (cause) {
    if (errorCode(cause) !== 'ERR_KEEPER_GONE') throw cause;
    return { error: keeperFailure(command, cause) };
  }
}

function startRoot(
  binaries: Binaries<WindowsAddon>,
  keeperPath: string,
  command: Command,
  plan: Plan,
  notify: Notify,
  state: KnownState,
): Launch & { pipes: PipeEnd[] } {
  const { addon } = binaries;
  if (command.uid !== undefined || command.gid !== undefined) throw systemError(UV_ENOTSUP, 'spawn');
  // Where the runtime has descriptors of its own, the addon's mean nothing to it.
  if (command.barePipes && !addon.sharesDescriptors) throw systemError(UV_ENOTSUP, 'spawn');
  const resolved = resolveCommand(command);
  const link = new addon.JobLink(command.allowBreakaway);
  const wiring = new Wiring(command, addon);
  try {
    const request = {
      program: resolved.file,
      commandLine: commandLine(resolved),
      cwd: command.cwd ?? '',
      carrierPid: wiring.startCarrier(keeperPath, link),
      environment: environmentBlock(rootEnvironment(command)),
      keeperPath,
      terminal: command.terminal,
      hide: command.windowsHide,
      detached: command.session && !command.pty,
      redirectsChannel: wiring.redirectsChannel,
      ...command.pty,
      plan: encode('plan', planFields(plan)),
    };
    const { pid, fds } = link.start(request, wiring.nativeStdio, () => tree.catchUp());
    const pipes = wiring.ends(fds);
    const tree = new JobObjectTree(link, binaries, plan, notify, state);
    return { pid, tree, pipes, carrier: wiring.connect(), pty: command.pty && { console: link } };
  } catch (error) {
    link.close();
    wiring.abandon();
    throw error;
  }
}

/** `command` with the two pipes of its pseudo console. Throws for what cannot go with one. */
function onConsole(addon: WindowsAddon, command: Command, plan: Plan): Command {
  if (!addon.hasPseudoConsole) throw ptyUnavailable('it needs Windows 10 1809 or later');
  if (!addon.sharesDescriptors) throw ptyUnavailable('this runtime cannot read its pipes');
  if (command.stdio.slice(3).some((entry) => entry !== 'ignore')) {
    throw ptyUnavailable('on Windows it cannot go with further entries in stdio');
  }
  if (plan.leftovers === 'release' || plan.onHostExit === 'continue') {
    const option = plan.leftovers === 'release' ? "leftovers: 'release'" : "onHostExit: 'continue'";
    throw ptyUnavailable(`on Windows it cannot go with ${option}, since no process outlives its console`);
  }
  return { ...command, stdio: ['pipe', 'pipe'] };
}
