import { readOptions } from '../../support/read-options';
import type { Position } from './syntax';

export type Report = (message: string, line?: number) => void;

/** One value of a settings file. Asked for a type that it is not, it reports its line and gives undefined. */
export class Json {
  readonly value: unknown;
  /** Its name in its object or, in an array, its index. */
  readonly key: string;
  readonly #position: Position;
  readonly #report: Report;
  readonly #label: string;
  #members: Map<string, Json> | undefined;

  constructor(value: unknown, position: Position, report: Report, key = '', label = 'the top level') {
    this.value = value;
    this.key = key;
    this.#position = position;
    this.#report = report;
    this.#label = label;
  }

  get line(): number | undefined {
    return this.#position.line;
  }

  report(message: string, line = this.line): undefined {
    this.#report(`${this.#label} ${message}`, line);
    return undefined;
  }

  members(): Json[] | undefined {
    const members = this.#byKey();
    return this.#isObject ? [...members.values()] : undefined;
  }

  /** A member. One that is null counts as absent, unless `orNull`. */
  get(key: string, { orNull = false } = {}): Json | undefined {
    const member = this.#byKey().get(key);
    return member?.value === null && !orNull ? undefined : member;
  }

  /** Reports each member that looks like a misspelling of a known key. */
  checkSpelling(known: readonly string[]): void {
    for (const member of this.#byKey().values()) {
      if (known.includes(member.key)) continue;
      const warn = (message: string): void => this.#report(message, member.line);
      readOptions<Record<string, boolean>>(this.#label, { [member.key]: true }, { known, warn });
    }
  }

  items(): Json[] | undefined {
    if (!Array.isArray(this.value)) return this.report('must be an array');
    return this.value.map((item, index) => this.#child(String(index), item, `an entry of ${this.#label}`));
  }

  text(): string | undefined {
    return typeof this.value === 'string' ? this.value : this.report('must be a string');
  }

  texts(): string[] | undefined {
    const texts = this.items()?.map((item) => item.scalar());
    return texts?.every((text) => text !== undefined) ? texts : undefined;
  }

  /** A string, or a number or boolean that stands for one. */
  scalar(): string | undefined {
    const { value } = this;
    return typeof value === 'number' || typeof value === 'boolean' ? String(value) : this.text();
  }

  flag(): boolean | undefined {
    return typeof this.value === 'boolean' ? this.value : this.report('is ignored: it must be true or false');
  }

  /** Also from a string of digits. */
  positive(): number | undefined {
    const number = ['number', 'string'].includes(typeof this.value) ? Number(this.value) : NaN;
    return number > 0 && number < Infinity ? number : this.report('is ignored: it must be a number above 0');
  }

  oneOf<const T extends string>(choices: readonly T[]): T | undefined {
    const choice = choices.find((each) => each === this.value);
    return choice ?? this.report(`is ignored: it must be "${choices.join('" or "')}"`);
  }

  get #isObject(): boolean {
    return typeof this.value === 'object' && this.value !== null && !Array.isArray(this.value);
  }

  #child(key: string, value: unknown, label: string): Json {
    return new Json(value, this.#position.of(key), this.#report, key, label);
  }

  #byKey(): Map<string, Json> {
    if (this.#members) return this.#members;
    this.#members = new Map();
    if (!this.#isObject) this.report('must be an object');
    for (const [key, value] of this.#isObject ? Object.entries(this.value as object) : []) {
      const member = this.#child(key, value, JSON.stringify(key.slice(0, 60)));
      const { replaces } = member.#position;
      if (replaces) member.report(`is ignored: the key comes again on line ${member.line}`, replaces);
      this.#members.set(key, member);
    }
    return this.#members;
  }
}
