// What a model is told about the shell, and about each reply.
import { escapeLine } from '../output/escapes';
import { onNewLine } from '../output/screen/screen';
import type { Dialect } from './dialects/dialect';
import type { Settings } from './options';
import type { Reply } from './types';

/** A build can have hundreds of processes. */
const MOST_NAMED = 10;

const POSIX =
  '`set -e`, traps and open descriptors last for one line, and `exit` ends only that line. `jobs`, `wait`, `$!` and `%1` see only their own line.';
const ENVIRONMENT = 'The folder and environment variables carry over to later lines, and nothing else does.';
const CARRIED: Readonly<Record<string, string>> = {
  bash: `The folder, variables, functions and aliases carry over to later lines. ${POSIX}`,
  zsh: `The folder, variables, functions and aliases carry over to later lines. ${POSIX}`,
  sh: `The folder, variables and aliases carry over to later lines, and functions do not. ${POSIX}`,
  cmd: `${ENVIRONMENT} A line is a batch file: write \`%%\` for a percent sign, also in a \`for\` variable, and leave with \`exit /b\`.`,
};
const SANDBOXED =
  'Each line runs in a sandbox of its own. A later line may be unable to see its processes or to reach its ports. So end background work by stopping its task, never with `kill`, and test a server in the line that starts it.';

export function describeShell({ name }: Dialect, { maxOutput, wrap }: Settings): string {
  return [
    `Runs a command line in ${name}, as a task with an id.`,
    CARRIED[name] ?? ENVIRONMENT,
    ...(wrap ? [SANDBOXED] : []),
    'A slow line is not killed: the reply says that it still runs, and you can read it again or stop it. What a line starts in the background lives until its task is stopped, and a later read tells if it has crashed.',
    'Stdin is empty, and pagers and editors are off. To answer prompts, run the line with a terminal (pty), and then write to the task.',
    `Output beyond ${maxOutput} characters keeps its start and its end, and names a file with all of it. Lines in square brackets are remarks of the tool.`,
  ].join('\n');
}

/** A reply as text for a model: the output, and below it the task's state in square brackets. */
export function describeReply(reply: Reply): string {
  const { id, state, background, ports } = reply;
  const names = background.slice(0, MOST_NAMED).map(({ name, pid }) => `${escapeLine(name)} (pid ${pid})`);
  if (background.length > MOST_NAMED) names.push(`${background.length - MOST_NAMED} more`);
  const facts = [
    state === 'running'
      ? 'is still running'
      : state === 'input'
        ? 'is waiting for input'
        : describeExit(reply),
    ...(names.length > 0 ? [`in the background: ${names.join(', ')}`] : []),
    ...(ports.length > 0 ? [`listening on port ${ports.join(', ')}`] : []),
  ];
  return onNewLine(reply.output, `[Task ${id} ${facts.join('; ')}]`);
}

export function describeExit({ exitCode, signalCode }: Pick<Reply, 'exitCode' | 'signalCode'>): string {
  if (signalCode) return `was ended by ${signalCode}`;
  return exitCode === null ? 'has no exit code' : `exited with ${exitCode}`;
}
