// CLAUDE_ENV_FILE holds shell code: `export PATH="$PATH:bin"`, the output of `export -p`, `source .venv/bin/activate`.
// So a shell reads it, and what counts is how that shell's variables changed.
import { writeFileSync } from '../../node-internals/fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { errorCode, errorMessage } from '../../support/errors';
import { escapeLine } from '../../output/escapes';
import { decodeUtf8, readSmallFile } from '../config/read-file';
import type { Settings } from '../options/settings';
import type { Hook, HookResult } from '../types';
import { PrivateFolder } from './private-folder';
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
  readonly #folder: PrivateFolder;
  readonly #warn: (message: string) => void;
  #count = 0;

  constructor({ mechanism, warn }: Settings) {
    this.#warn = (message) => warn(escapeLine(`CLAUDE_ENV_FILE: ${message}`));
    this.#folder = new PrivateFolder(mechanism, this.#warn);
  }

  /** Each hook has its own, so that `>` loses nothing and lines never mix. */
  create(): string {
    const file = join(this.#folder.path, `hook-${++this.#count}.sh`);
    writeFileSync(file, '', { mode: 0o600 });
    return file;
  }

  /** What the files set, read in their order. `run` gives the shell a hook's environment. */
  async read(files: readonly string[], run: (hook: Hook) => Promise<HookResult>): Promise<Variables> {
    const scripts = (await Promise.all(files.map((file) => this.#script(file)))).filter((text) =>
      text.trim(),
    );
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
    return this.#folder.remove();
  }

  async #script(file: string): Promise<string> {
    try {
      return decodeUtf8(await readSmallFile(file)).replaceAll('\r\n', '\n');
    } catch (error) {
      if (errorCode(error) !== 'ENOENT') this.#warn(`a hook's file was not read, as ${errorMessage(error)}`);
      return '';
    }
  }

  async #evaluate(scripts: string[], run: (hook: Hook) => Promise<HookResult>): Promise<Variables> {
    const copies = scripts.map((_, index) => join(this.#folder.path, `script-${index + 1}.sh`));
    await Promise.all(copies.map((copy, index) => writeFile(copy, `${scripts[index]}\n`, { flag: 'wx' })));
    const args = ['-c', IN_BASH, READER, this.#folder.path, ...copies];
    const result = await run({ name: 'CLAUDE_ENV_FILE', command: '/bin/sh', args, timeoutMs: TIMEOUT_MS });
    if (result.outcome === 'cancelled') return {};
    if (result.outcome === 'timeout' || result.outcome === 'spawn_failed') throw result.error as Error;
    // The shell's own words can quote a line, and a line can hold a secret.
    const complaint = /script-\d+\.sh: (?:line )?(\d+):/.exec(result.stderrTail);
    if (complaint) this.#warn(`the shell failed on line ${complaint[1]} of a hook's file`);
    const [before, after] = await Promise.all([this.#dump('before'), this.#dump('after')]);
    const known = new Set(before);
    const changed = after.filter((entry) => !known.has(entry)).map((entry) => entry.split(/=(.*)/s, 2));
    return Object.fromEntries(changed.filter(([name = '']) => !SHELLS_OWN.test(name))) as Variables;
  }

  async #dump(name: string): Promise<string[]> {
    return (await readSmallFile(join(this.#folder.path, name))).toString().split('\0');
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
