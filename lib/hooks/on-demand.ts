// A host that only runs hooks loads none of the code behind these.
import type { Dispatch, HookSet, LoadHooksOptions, Moment, MomentContext } from './config/types';
import type { LoginPathOptions } from './environment/login-path';

/**
 * Reads the hooks that a user and a project have configured for Claude Code, Codex, Cursor, Gemini CLI and Qwen Code.
 * A bad or untrusted file is one of the set's `problems`. Only a wrong option rejects.
 */
export function loadHooks(options: LoadHooksOptions): Promise<HookSet> {
  // The first guard may be due only after the package's folder has gone.
  dispatcher();
  return (require('./config/load') as typeof import('./config/load')).load(options);
}

/** The calls for `dispatch` that tell every format's hooks of one moment, each in its own agent's words. */
export function callsFor(moment: Moment, common: MomentContext): Dispatch[] {
  return (require('./dispatch/moments') as typeof import('./dispatch/moments')).callsFor(moment, common);
}

/**
 * The `PATH` of the user's login shell, for a runner's `loginPath`. Undefined if the shell gives none in time, and on
 * Windows. Whatever the profile starts has ended by then.
 */
export function captureLoginPath(options: LoginPathOptions = {}): Promise<string | undefined> {
  return (require('./environment/login-path') as typeof import('./environment/login-path')).capture(options);
}

/** @internal */
export function dispatcher(): typeof import('./dispatch/dispatch') {
  return require('./dispatch/dispatch') as typeof import('./dispatch/dispatch');
}
