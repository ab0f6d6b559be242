import { existsSync } from '../node-internals/fs';
import { isAbsolute, join } from 'node:path';

/** The first bash on `path`, or in the system's own folders. Agents write for it, and `sh` misreads some of that. */
export function findBash(path = ''): string | undefined {
  const folders = [...path.split(':').filter((folder) => isAbsolute(folder)), '/bin', '/usr/bin'];
  return folders.map((folder) => join(folder, 'bash')).find((file) => existsSync(file));
}
