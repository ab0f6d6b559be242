import { invalid } from './errors';

const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const AMOUNT = String.raw`(\d+(?:\.\d+)?|\.\d+)`;
const PART = `${AMOUNT}(ms|s|m|h|d)`;

/** Milliseconds, from a text such as `1h30m`. A bare number is seconds. */
export function duration(flag: string, given: string): number {
  const text = given.trim().toLowerCase();
  const parts = new RegExp(`^${AMOUNT}$`).test(text) ? `${text}s` : text;
  if (new RegExp(`^(?:${PART})+$`).test(parts)) {
    let total = 0;
    for (const [, amount, unit] of parts.matchAll(new RegExp(PART, 'g'))) {
      total += Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS];
    }
    // Rounded down, a tiny timeout would become none at all.
    if (total <= Number.MAX_SAFE_INTEGER) return total > 0 ? Math.max(1, Math.round(total)) : 0;
  }
  throw invalid(flag, 'a duration such as 500ms, 30s or 1h30m', given);
}
