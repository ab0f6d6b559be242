export { createShell } from './shell';
export type { Reply, RunOptions, Shell, ShellOptions, TaskStatus, Wait } from './types';
