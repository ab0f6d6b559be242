import type { HookFormat } from '../config/types';
import { claude } from './claude';
import { codex } from './codex';
import { cursor } from './cursor';
import type { EventRule, Format, Matcher } from './format';
import { gemini } from './gemini';
import { qwen } from './qwen';

export const FORMATS: Readonly<Record<HookFormat, Format>> = { claude, cursor, gemini, qwen, codex };
export const FORMAT_NAMES = Object.keys(FORMATS) as HookFormat[];

/** An event that is newer than these tables may be a guard's. */
const UNKNOWN_EVENT: EventRule = { block: 'deny', subject: 'tool_name' };

export function knowsEvent(format: Format, event: string): boolean {
  return Object.hasOwn(format.events, event);
}

export function ruleOf(format: Format, event: string): EventRule {
  return (knowsEvent(format, event) && format.events[event]) || UNKNOWN_EVENT;
}

/** Undefined matches all. */
export function matcherOf(format: Format, event: string, text = ''): Matcher | undefined {
  if (['', '*'].includes(text.trim()) || !ruleOf(format, event).subject) return undefined;
  return format.matcher(text, event);
}
