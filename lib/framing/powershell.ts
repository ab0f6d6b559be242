// @part each
import { existsSync } from '../node-internals/fs';
import { join } from 'node:path';

/** The folders that pwsh itself leaves out when it starts Windows PowerShell: the user's, the shared one, and its own. */
const isOfPwsh = (folder: string): boolean =>
  /[\\/]PowerShell[\\/]Modules[\\/]?$/i.test(folder) || existsSync(join(folder, '..', 'pwsh.dll'));

/** What to lay over `env`, if `program` is Windows PowerShell 5.1, for it to run what PowerShell 7 runs. */
export function windowsPowerShellVariables(program: string, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  if (!/(?:^|[\\/])powershell(?:\.exe)?$/i.test(program)) return {};
  const valueOf = (name: RegExp): string | undefined =>
    Object.entries(env).findLast(([key]) => name.test(key))?.[1];
  const folders = valueOf(/^PSModulePath$/i)?.split(';');
  return {
    // Its default runs no script, and `npm` is npm.ps1. This is pwsh's default, and a group policy still outranks it.
    PSExecutionPolicyPreference: valueOf(/^PSExecutionPolicyPreference$/i) ?? 'RemoteSigned',
    // Below pwsh it inherits modules that it cannot load, and these hide its own cmdlets.
    ...(folders && { PSModulePath: folders.filter((folder) => !isOfPwsh(folder)).join(';') }),
  };
}
