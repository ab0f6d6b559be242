#!/usr/bin/env node
import { errorCode, errorMessage } from '../support/errors';
import { HELP, parseArguments } from './arguments';
import { run } from './run';
import { say } from './say';
import { EXIT } from './status';

async function main(words: string[]): Promise<number> {
  if (words[0] === 'embed') {
    process.stdout.on('error', onOutputError);
    return (require('./embed') as typeof import('./embed')).embed(words.slice(1));
  }
  if (words[0] === 'jobs') {
    process.stdout.on('error', onOutputError);
    return (require('./jobs') as typeof import('./jobs')).jobs(words.slice(1));
  }
  const parsed = parseArguments(words);
  if (parsed.action === 'run') return run(parsed);
  process.stdout.on('error', onOutputError);
  if (parsed.action === 'doctor') return (require('./doctor') as typeof import('./doctor')).doctor(parsed);
  console.log(
    parsed.action === 'help' ? HELP : (require('../../package.json') as { version: string }).version,
  );
  return 0;
}

/** A reader that has seen enough, such as `head`, changes nothing: the status is still the self-test's. */
function onOutputError(error: Error): void {
  if (errorCode(error) === 'EPIPE' || process.exitCode === EXIT.ownError) return;
  say(`the output cannot be written: ${errorMessage(error)}`);
  process.exitCode = EXIT.ownError;
}

main(process.argv.slice(2)).then(
  (status) => (process.exitCode ??= status),
  (error: unknown) => {
    say(errorMessage(error));
    process.exitCode = EXIT.ownError;
  },
);
