import { userInfo } from 'node:os';
import { readFileSync } from '../node-internals/fs';
import { unlessThrown } from '../support/errors';

const rowsOf = (path: string): string[][] =>
  readFileSync(path, 'utf8')
    .split('\n')
    .map((row) => row.split(':'));

/**
 * Whether a group is named after this user, and has nobody else in it. Ubuntu and Fedora give each user such a group,
 * and a umask that lets it write to all the user's folders. Containers put any user in group 0.
 */
export function isOwnGroup(gid: number): boolean {
  const check = (): boolean => {
    const { username } = userInfo();
    const groups = rowsOf('/etc/group').filter((row) => row[2] === String(gid));
    const members = [
      ...groups.flatMap(([name, , , listed]) => [name, ...(listed ? listed.split(',') : [])]),
      ...rowsOf('/etc/passwd').flatMap((row) => (row[3] === String(gid) ? row[0] : [])),
    ];
    return groups.length > 0 && members.every((name) => name === username);
  };
  return gid !== 0 && unlessThrown(check) === true;
}
