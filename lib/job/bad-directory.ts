import { statSync } from '../node-internals/fs';
import { errorCode } from '../support/errors';

/** The OS gives a bad working directory the same codes as a bad command. */
export function blameDirectory(error: NodeJS.ErrnoException, cwd: string | undefined): void {
  if (cwd === undefined || !['ENOENT', 'ENOTDIR', 'EACCES'].includes(error.code ?? '')) return;
  const fault = directoryFault(cwd);
  if (fault === undefined) return;
  const message = `${error.message}: the working directory (cwd) '${cwd}' ${fault}`;
  Object.assign(error, { stack: error.stack?.replace(error.message, () => message), message, cwd });
}

function directoryFault(cwd: string): string | undefined {
  try {
    // Looking up "." inside it takes the same permission as entering it.
    return statSync(cwd).isDirectory() && statSync(`${cwd}/.`) ? undefined : 'is not a directory';
  } catch (error) {
    return errorCode(error) === 'EACCES' ? 'may not be entered' : 'does not exist';
  }
}
