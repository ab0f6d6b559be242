import { evaluate, parse, tokenize, type MemberNode, type ValueNode } from '@humanwhocodes/momoa';
import { errorMessage, unlessThrown } from '../../support/errors';
import { readOptions } from '../../support/read-options';

export type Report = (message: string, line?: number) => void;

/** One value of a settings file. Asked for a type that it is not, it reports its line and gives undefined. */
export class Json {
  /** Its name in its object or, in an array, that array's name. */
  readonly key: string;
  readonly line: number;
  readonly #node: ValueNode;
  readonly #report: Report;
  readonly #label: string;
  #members: Map<string, Json> | undefined;

  private constructor(
    node: ValueNode,
    report: Report,
    key: string,
    label: string,
    line = node.loc.start.line,
  ) {
    this.#node = node;
    this.#report = report;
    this.#label = label;
    this.key = key;
    this.line = line;
  }

  /** Comments and trailing commas are allowed. Undefined for a text that is broken or has no value. */
  static parse(text: string, report: Report): Json | undefined {
    const options = { mode: 'jsonc', allowTrailingCommas: true } as const;
    try {
      return new Json(parse(text, options).body, report, '', 'the top level');
    } catch (error) {
      const { line } = error as { line?: number };
      const why =
        line === undefined ? 'it is nested too deeply' : errorMessage(error).replace(/ \(\d+:\d+\)$/, '');
      if (!isBlank(text)) report(`not loaded, as it is not valid JSON: ${why.slice(0, 120)}`, line);
      return undefined;
    }
  }

  /** Of a string, a number, a boolean or null. */
  get value(): unknown {
    const node = this.#node;
    return node.type === 'Null' ? null : 'value' in node ? node.value : undefined;
  }

  /** As `JSON.parse` would give it. */
  get plain(): unknown {
    return unlessThrown(() => evaluate(this.#node));
  }

  report(message: string): undefined {
    this.#report(`${this.#label} ${message}`, this.line);
    return undefined;
  }

  members(): Json[] | undefined {
    const members = this.#byKey();
    return this.#node.type === 'Object' ? [...members.values()] : undefined;
  }

  /** A member. One that is null counts as absent, unless `orNull`. */
  get(key: string, { orNull = false } = {}): Json | undefined {
    const member = this.#byKey().get(key);
    return member?.value === null && !orNull ? undefined : member;
  }

  /** Reports each member that looks like a misspelling of a known key. */
  checkSpelling(known: readonly string[]): void {
    for (const { key, line } of this.#byKey().values()) {
      if (known.includes(key)) continue;
      const warn = (message: string): void => this.#report(message, line);
      readOptions<Record<string, boolean>>(this.#label, { [key]: true }, { known, warn });
    }
  }

  items(): Json[] | undefined {
    if (this.#node.type !== 'Array') return this.report('must be an array');
    const label = `an entry of ${this.#label}`;
    return this.#node.elements.map(({ value }) => new Json(value, this.#report, this.key, label));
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
    const number = typeof this.value === 'boolean' ? NaN : Number(this.value);
    return number > 0 && number < Infinity ? number : this.report('is ignored: it must be a number above 0');
  }

  oneOf<const T extends string>(choices: readonly T[]): T | undefined {
    const choice = choices.find((each) => each === this.value);
    return choice ?? this.report(`is ignored: it must be "${choices.join('" or "')}"`);
  }

  #byKey(): Map<string, Json> {
    if (this.#members) return this.#members;
    this.#members = new Map();
    if (this.#node.type !== 'Object') this.report('must be an object');
    else for (const member of this.#node.members) this.#add(this.#members, member);
    return this.#members;
  }

  #add(members: Map<string, Json>, { name, value, loc }: MemberNode): void {
    const key = name.type === 'String' ? name.value : name.name;
    // The agents keep the last, as JSON.parse does.
    members.get(key)?.report(`is ignored: the key comes again on line ${loc.start.line}`);
    members.set(key, new Json(value, this.#report, key, JSON.stringify(key.slice(0, 60)), loc.start.line));
  }
}

function isBlank(text: string): boolean {
  const tokens = unlessThrown(() => tokenize(text, { mode: 'jsonc' }));
  return tokens?.every(({ type }) => type.endsWith('Comment')) ?? false;
}
