export { describeReply } from './describe';
export { createShell } from './shell';
export type {
  Finished,
  OutputEvent,
  Reply,
  RunOptions,
  Shell,
  ShellEvents,
  ShellJobOptions,
  ShellOptions,
  ShellState,
  TaskStatus,
  Wait,
  Wrap,
  WrapCommand,
  Wrapped,
} from './types';
