import { spawnInJob, type Job, type JobOptions, type TerminateOptions } from 'spawn-in-job';
import { createShell, type RunOptions, type ShellOptions } from 'spawn-in-job/shell';

// The streams are there under the default stdio, and only there.
spawnInJob('a').child.stdout.resume();
spawnInJob('a', { shell: true }).child.stdin.end();
spawnInJob('a', ['b'], { stdio: 'pipe' }).child.stderr.resume();
declare const anyOptions: JobOptions;
// @ts-expect-error -- it may be null
spawnInJob('a', anyOptions).child.stdout.resume();
// @ts-expect-error -- it is null
spawnInJob('a', [], { stdio: 'inherit' }).child.stdout.resume();

// So is the pty under its option, in their place.
spawnInJob('a', { pty: true }).pty.resize(80, 24);
spawnInJob('a', ['b'], { pty: { columns: 100 } }).pty.write('x');
// @ts-expect-error -- it is null
spawnInJob('a', { pty: true }).child.stdin.end();
// @ts-expect-error -- there is none
spawnInJob('a').pty.end();

// A job with all its streams is a job.
export const piped: Job<true> = spawnInJob('a');
export const general: Job[] = [piped, spawnInJob('a', { stdio: 'ignore' }), spawnInJob('a', { pty: true })];

// Every option may be given as undefined.
declare function unset<Options>(): Record<keyof Options, undefined>;
void spawnInJob('a', unset<JobOptions>()).terminate(unset<TerminateOptions>());

// The shell's types refuse what its calls refuse.
const shell = createShell(unset<ShellOptions>()).on('exit', ({ finished }) => finished[0]?.exitCode);
void shell.run('a', unset<RunOptions>());
// @ts-expect-error -- the shell sets it
createShell({ job: { cwd: '/' } });
// @ts-expect-error -- close() could not end it
createShell({ job: { leftovers: 'release' } });
// @ts-expect-error -- only a line has a folder
void shell.read(1, { cwd: '/' });
// @ts-expect-error -- there is no such event
shell.on('data', () => {});
