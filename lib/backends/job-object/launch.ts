import { ptyUnavailable, systemError } from '../../support/errors';
import type { Binaries } from '../../addon/load';
import type { WindowsAddon } from '../../addon/windows-addon';
import { rootEnvironment, type Command } from '../command';
import type { Launch, Notify, Plan } from '../backend';
import { commandLine, resolveCommand } from '../windows/command-line';
import { environmentBlock } from '../windows/environment';
import { encode, planFields } from '../wire';
import { adopt } from './adopt';
import { copyToConsole, offConsole } from './own-console';
import { Wiring } from './stdio';
import { JobObjectTree } from './tree';

const UV_ENOTSUP = -4049;

/** Starts the root inside a new Job Object. */
export function launch(
  { addon, keeperPath }: Binaries<WindowsAddon>,
  given: Command,
  plan: Plan,
  notify: Notify,
): Launch {
  const ownConsole = plan.windowsStop === 'ctrl-c';
  const command = given.pty ? onConsole(addon, given, plan) : ownConsole ? offConsole(given) : given;
  if (command.startRoot) return adopt({ addon, keeperPath }, command, command.startRoot, plan, notify);
  if (command.uid !== undefined || command.gid !== undefined) throw systemError(UV_ENOTSUP, 'spawn');
  // Where the runtime has descriptors of its own, the addon's mean nothing to it.
  if (command.barePipes && !addon.sharesDescriptors) throw systemError(UV_ENOTSUP, 'spawn');
  const resolved = resolveCommand(command);
  const link = new addon.JobLink(command.allowBreakaway);
  const wiring = new Wiring(command, addon.sharesDescriptors);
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
      ...command.pty,
      plan: encode('plan', planFields(plan)),
    };
    const { pid, fds } = link.start(request, wiring.nativeStdio, () => tree.catchUp());
    const pipes = wiring.ends(fds);
    if (ownConsole) copyToConsole(given, pipes);
    const tree = new JobObjectTree(link, plan, notify);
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
