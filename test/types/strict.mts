import { spawnInJob, type Job, type JobOptions, type TerminateOptions } from 'spawn-in-job';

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
