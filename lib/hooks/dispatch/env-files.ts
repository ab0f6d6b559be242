// CLAUDE_ENV_FILE holds shell code: `export PATH="$PATH:bin"`, the output of `export -p`, `source .venv/bin/activate`.
// So a shell reads it, and what counts is how that shell's variables changed.
import { writeFileSync } from '../../node-internals/fs';
import { join } from 'node:path';
import { errorMessage } from '../../support/errors';
import { TemporaryFolder } from '../../job/temporary-folder';
import { escapeLine } from '../../output/escapes';
import { decodeUtf8, readSmallFile } from '../config/read-file';
import type { Settings } from '../options/settings';
import type { Hook, HookResult } from '../types';
import { WINDOWS } from '../../support/runtime';

type Variables = Record<string, string>;

const TIMEOUT_MS = 30_000;
const SHELLS_OWN = /^(?:_|SHLVL|PWD|OLDPWD|BASH_FUNC_.*)$/;
/** Runs its argument in bash, where there is one. */
const IN_BASH = 'command -v bash >/dev/null && exec bash -c "$0" "$@"; exec /bin/sh -c "$0" "$@"';
/** `$0` is the folder. The trap also sees a script that exits; `command` keeps sh alive after a syntax error. */
const READER = `/usr/bin/env -0 >"$0/before"
trap '/usr/bin/env -0 >"$0/after"' EXIT
for spawn_in_job_script do set -a; command . "$spawn_in_job_script" >/dev/null; set +a; done`;
const ASSIGNMENT = /^(?:export +|declare +-x +)?(\w+)=(?:'([^']*)'|"([^"$`]*)"|([^\s"'$`]*))$/;

/** The files of one dispatch, in a private folder that goes at its end or with the host. */
export class EnvFiles {
  readonly #folder: TemporaryFolder;
  readonly #warn: (message: string) => void;
  #count = 0;

  constructor({ mechanism, warn }: Settings) {
    this.#warn = (message) => warn(escapeLine(`CLAUDE_ENV_FILE: ${message}`));
    this.#folder = new TemporaryFolder('hooks', mechanism);
  }

  /** Each hook has its own, so that `>` loses nothing and lines never mix. */
  create(): string {
    const file = join(this.#folder.ensure(), `hook-${++this.#count}.sh`);
    writeFileSync(file, '', { mode: 0o600 });
    return file;
  }

  /** What the files set, read in their order. `run` gives the shell a hook's environment. */
  async read(files: readonly string[], run: (hook: Hook) => Promise<HookResult>): Promise<Variables> {
    const scripts = files.map((file) => this.#script(file)).filter((text) => text.trim());
    if (scripts.length === 0) return {};
    if (WINDOWS) return this.#assignments(scripts.join('\n'));
    try {
      return await this.#evaluate(scripts, run);
    } catch (error) {
      this.#warn(`no variable was taken: ${errorMessage(error)}`);
      return {};
    }
  }

  remove(): Promise<void> {
    return this.#folder
      .remove()
      .catch((error) => this.#warn(`its folder could not be removed: ${errorMessage(error)}`));
  }

  #script(file: string): string {
    try {
      return decodeUtf8(readSmallFile(file) ?? Buffer.alloc(0)).replace(/^\ufeff|\r(?=\n)/g, '');
    } catch (error) {
      this.#warn(`a hook's file was not read, as ${errorMessage(error)}`);
      return '';
    }
  }

  async #evaluate(scripts: string[], run: (hook: Hook) => Promise<HookResult>): Promise<Variables> {
    const folder = this.#folder.ensure();
    const copies = scripts.map((_, index) => join(folder, `script-${index + 1}.sh`));
    for (const [index, copy] of copies.entries()) writeFileSync(copy, `${scripts[index]}\n`, { flag: 'wx' });
    const args = ['-c', IN_BASH, READER, folder, ...copies];
    const result = await run({ name: 'CLAUDE_ENV_FILE', command: '/bin/sh', args, timeoutMs: TIMEOUT_MS });
    if (result.outcome === 'cancelled') return {};
    if (result.outcome === 'timeout' || result.outcome === 'spawn_failed') throw result.error as Error;
    // The shell's own words can quote a line, and a line can hold a secret.
    const complaint = /script-\d+\.sh: (?:line )?(\d+):/.exec(result.stderrTail);
    if (complaint) this.#warn(`the shell failed on line ${complaint[1]} of a hook's file`);
    const [before, after] = [this.#dump(folder, 'before'), this.#dump(folder, 'after')];
    const known = new Set(before);
    const changed = after.filter((entry) => !known.has(entry)).map((entry) => entry.split(/=(.*)/s, 2));
    return Object.fromEntries(changed.filter(([name = '']) => !SHELLS_OWN.test(name))) as Variables;
  }

  #dump(folder: string, name: string): string[] {
    const variables = readSmallFile(join(folder, name));
    if (!variables) throw new Error('the shell did not list its variables');
    return variables.toString().split('\0');
  }

  /** Git's bash would hand back paths that only its own programs understand. */
  #assignments(script: string): Variables {
    const lines = script.split('\n').map((line) => line.trim());
    const found = lines.filter((line) => line !== '' && line[0] !== '#').map((line) => ASSIGNMENT.exec(line));
    if (found.includes(null))
      this.#warn('on Windows only plain assignments count, so some lines were skipped');
    const pairs = found.flatMap((match) => (match ? [[match[1], match[2] ?? match[3] ?? match[4]]] : []));
    return Object.fromEntries(pairs) as Variables;
  }
}
