// Node decodes its arguments and variables as UTF-8, and loses each byte that is not. Linux still has the originals.
import type { Words } from '../backends/command';
import { readFileSync } from '../node-internals/fs';
import { unlessThrown } from '../support/errors';

const toBytes = (text: string): string => Buffer.from(text).toString('latin1');
const toText = (bytes: string): string => Buffer.from(bytes, 'latin1').toString();
const isLossy = (bytes: string): boolean => /[\x80-\xff]/.test(bytes) && toBytes(toText(bytes)) !== bytes;

function read(file: 'cmdline' | 'environ'): string[] {
  const all =
    process.platform === 'linux' && unlessThrown(() => readFileSync(`/proc/self/${file}`, 'latin1'));
  return all ? all.split('\0').slice(0, -1) : [];
}

/**
 * `words`, which end this process's command line, and its environment, with one character for each byte. Undefined if
 * decoding has lost nothing, or the originals cannot be read.
 */
export function asGiven(words: readonly string[]): { words: string[]; env: Words['env'] } | undefined {
  const given = words.some((word) => word.includes('\ufffd')) ? read('cmdline').slice(-words.length) : [];
  const variables = read('environ').filter(isLossy);
  if (!given.some(isLossy) && variables.length === 0) return undefined;

  const env = Object.create(null) as Record<string, string>;
  for (const [name, value = ''] of Object.entries(process.env)) env[toBytes(name)] = toBytes(value);
  for (const variable of variables) {
    const [name = '', ...value] = variable.split('=');
    env[name] = value.join('=');
  }
  // Setting `process.title` overwrites the command line.
  const original = (word: string, at: number): string =>
    (toText(given[at] ?? '') === word && given[at]) || toBytes(word);
  return { words: words.map(original), env };
}
