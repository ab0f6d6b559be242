// How a hook from a user's file is started.
import { escapeControl, escapedTail } from '../../output/escapes';
import { Collector } from '../../output/collector';
import { codedError, errorMessage, unlessThrown } from '../../support/errors';
import { now, Timer } from '../../support/timer';
import { valueAt, type Fields } from '../answers/decisions';
import type { ConfiguredHook, ExecutorCall } from '../config/types';
import type { Request } from '../options/request';
import type { Settings } from '../options/settings';
import { startPiped } from '../run/piped';
import type { Ending, Running } from '../run/running';
import { keepBackgroundWork } from './kept';

const LONGEST_ANNOUNCEMENT = 256;

/** Stderr can hold the answer, so as much of it is kept as of stdout. */
export function startCommand(request: Request, timeoutMs: number, settings: Settings): Running {
  const deadline = now() + timeoutMs;
  const stderrTail = Math.max(settings.stderrTail, settings.stdoutLimit);
  const running = startPiped(request, timeoutMs, { ...settings, stderrTail });
  const ended = running.ended.then((ending): Ending => {
    if (running.run && ending.report?.cleanup === 'kept') keepBackgroundWork(running.run, deadline);
    const whole = unlessThrown(() => ending.stderr?.decode?.({ ended: true }).text) ?? '';
    const text = (): string =>
      escapedTail(whole.slice(-settings.stderrTail - 1), settings.stderrTail, escapeControl);
    const message = (): string => escapeControl(whole.replaceAll('\r\n', '\n').trim());
    return { ...ending, stderr: { text, message, whole } };
  });
  return { ...running, ended };
}

/** Resolves if the hook's first line is `{"async":true}`, by which it asks not to be waited for. */
export function announcesAsync({ run }: Running): Promise<void> {
  const stdout = run?.outputs().find(([name]) => name === 'stdout')?.[1];
  return new Promise((resolve) => {
    let start = '';
    const watcher = (chunk: Buffer | null): void => {
      start += chunk?.toString('latin1', 0, LONGEST_ANNOUNCEMENT) ?? '';
      const line = /^\s*(\{[^\n}]*\})/.exec(start)?.[1];
      if (line === undefined && start.length < LONGEST_ANNOUNCEMENT) return;
      stdout?.watchers.delete(watcher);
      if (unlessThrown(() => valueAt(JSON.parse(line ?? '{}') as Fields, ['async'])) === true) resolve();
    };
    stdout?.watchers.add(watcher);
  });
}

/** The host's executor stands in for a process: its answer is stdout after exit 0, and its failure is exit 1. */
export function startExecutor(
  { execute, definition = {} }: ConfiguredHook,
  call: Omit<ExecutorCall, 'signal'>,
  timeoutMs: number,
  { stdoutLimit }: Settings,
): Running {
  const controller = new AbortController();
  let end!: (ending: Ending) => void;
  const ended = new Promise<Ending>((resolve) => (end = resolve));
  const stop = (reason: Ending['reason']): void => {
    end({ reason, exitCode: null, signalCode: null });
    controller.abort();
  };
  const timer = new Timer(timeoutMs, () => stop('timeout'));
  void ended.then(() => timer.cancel());
  const answer = async (): Promise<void> => {
    const said: unknown = (await execute?.(definition, { ...call, signal: controller.signal })) ?? '';
    const stdout = new Collector(stdoutLimit, 'head');
    stdout.push(Buffer.from(typeof said === 'string' ? said : JSON.stringify(said)));
    end({ reason: 'exit', exitCode: 0, signalCode: null, stdout });
  };
  answer().catch((cause: unknown) => {
    const message = `The hook's executor failed: ${errorMessage(cause)}`;
    end({
      reason: 'exit',
      exitCode: 1,
      signalCode: null,
      error: codedError('ERR_HOOK_EXIT', message, { cause }),
    });
  });
  return { ended, started: () => true, stop: () => stop('terminate') };
}
