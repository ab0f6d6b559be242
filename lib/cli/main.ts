#!/usr/bin/env node
import { errorMessage } from '../errors';
import { HELP, parseArguments } from './arguments';
import { EXIT, run } from './run';
import { say } from './say';

async function main(words: string[]): Promise<number> {
  const parsed = parseArguments(words);
  if (parsed.action === 'run') return run(parsed);
  if (parsed.action === 'doctor') return (require('./doctor') as typeof import('./doctor')).doctor();
  console.log(
    parsed.action === 'help' ? HELP : (require('../../package.json') as { version: string }).version,
  );
  return 0;
}

main(process.argv.slice(2)).then(
  (status) => (process.exitCode = status),
  (error: unknown) => {
    say(errorMessage(error));
    process.exitCode = EXIT.ownError;
  },
);
