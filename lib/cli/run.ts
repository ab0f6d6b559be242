import { closeSync, openSync, writeFileSync } from '../node-internals/fs';
import type { Command } from '../backends/command';
import { fillStandardDescriptors } from '../backends/standard-descriptors';
import { hasTerminal } from '../backends/terminal/controlling';
import { codedError, errorMessage } from '../support/errors';
import { toCommand, toPlan } from '../job/options';
import { start } from '../job/start';
import type { JobOptions } from '../job/types';
import { ownChannel } from '../node-internals/channel';
import { merged } from '../support/read-options';
import type { RunArguments } from './arguments';
import { asGiven } from './bytes';
import { inheritedStdio } from './descriptors';
import { isUnderNohup } from './nohup';
import { startWithSignals } from './signals';
import { EXIT, exitAs, toJson } from './status';
import { leaksOf, tell } from './tell';

/** Runs the command, and resolves with the status to exit with, unless this process dies as the command did. */
export async function run(parsed: RunArguments): Promise<number> {
  const { command, args, options, report: path } = parsed;
  const stdio = inheritedStdio().map((entry, fd) => (parsed.pty && fd < 3 ? 'pipe' : entry));
  // Opened first, so that a wrong path costs no run and an old report cannot pass for this one.
  const reportFile = path === undefined ? undefined : forReport(() => openSync(path, 'w'));
  const hadTerminal = hasTerminal();
  const nohup = parsed.nohup || isUnderNohup();
  // A session of its own keeps a hang-up from the job, and holds it better under the group mechanisms.
  const terminal = hadTerminal && !nohup && options.windowsStop !== 'ctrl-c' && !parsed.pty;
  const relay = parsed.pty ? (require('./pty') as typeof import('./pty')) : undefined;
  const all = merged<JobOptions>(options, {
    stdio,
    terminal,
    pty: relay?.ownSize() ?? false,
    windowsHide: false,
  });
  const started = startWithSignals(
    () =>
      start(commandOf([command, ...args], all), toPlan(all), (job) =>
        relay ? job.present() : job.outputClosed(),
      ),
    { terminal, nohup },
  );
  // The command has the channel now. This process must read nothing from it, and not hold it open.
  if (ownChannel()) process.disconnect();
  const report = await (relay ? relay.relay(started, { nohup }) : started.ended);

  tell(parsed, report);
  if (reportFile !== undefined) forReport(() => writeFileSync(reportFile, `${toJson(report)}\n`));
  const finished = report.reason === 'exit' && report.exitCode !== null && report.leftovers.length === 0;
  if (finished || (hadTerminal && !hasTerminal())) leaveTerminalAlone();
  const status = exitAs(report);
  return status === 0 && parsed.failOnLeak && leaksOf(report).length > 0 ? EXIT.leaked : status;
}

/** With what Node has taken from this process: the variables of its IPC channel, and bytes that are not UTF-8. */
function commandOf(words: string[], options: JobOptions): Command {
  const channel = ownChannel();
  const named = channel && {
    NODE_CHANNEL_FD: `${channel.fd}`,
    NODE_CHANNEL_SERIALIZATION_MODE: channel.serialization,
  };
  const build = ([file = '', ...args]: string[], env: NodeJS.ProcessEnv): Command =>
    toCommand(file, args, merged(options, { env: named ? { ...env, ...named } : env }), true);
  const given = asGiven(words);
  return { ...build(words, process.env), bytes: given && build(given.words, given.env) };
}

/** On exit Node resets the modes of its stdio, which undoes `stty`, and it aborts if the terminal is gone. */
function leaveTerminalAlone(): void {
  if (process.platform === 'win32') return;
  for (const fd of [0, 1, 2]) closeSync(fd);
  fillStandardDescriptors();
}

function forReport<T>(action: () => T): T {
  try {
    return action();
  } catch (cause) {
    throw codedError('ERR_REPORT_FILE', `--report cannot be written: ${errorMessage(cause)}`, { cause });
  }
}
