import { isDeepStrictEqual } from 'node:util';
import type { Verdict } from '../config/types';
import type { Opinion } from './opinion';

const STRICTEST_FIRST = ['deny', 'ask', 'allow'] as const;

/**
 * Merges opinions, which come in chains: each of a chain has seen the changes of those before it. The result depends
 * on the order of the hooks, never on which ended first.
 */
export function verdictOf(chains: readonly Opinion[][], warn: (message: string) => void): Verdict {
  const opinions = chains.flat();
  const verdict: Verdict = {
    context: opinions.flatMap(({ context }) => context),
    messages: opinions.flatMap(({ messages }) => messages),
    env: Object.fromEntries(opinions.flatMap(({ env }) => Object.entries(env ?? {}))),
    results: opinions.map(({ result }) => result),
  };
  for (const { ignored } of opinions) if (ignored) warn(ignored);
  if (opinions.some(({ stop }) => stop)) verdict.stop = reasons(opinions.map(({ stop }) => stop?.reason));
  // A guard that was cancelled might have denied.
  const mayGoAhead = !verdict.stop && !verdict.results.some(({ outcome }) => outcome === 'cancelled');

  const rewrites = chains.flatMap((chain) => {
    const last = chain.findLast(({ input }) => input);
    return last ? [{ chain, label: last.label, input: last.input ?? {} }] : [];
  });
  const winner = rewrites.at(-1);
  const losers = rewrites.filter(({ input }) => !isDeepStrictEqual(input, winner?.input));
  for (const { label } of losers)
    warn(`The input from the ${label} gave way to that from the ${winner?.label}`);
  // Whoever rewrote the input allowed that input, and no other.
  const overruled = new Set(losers.flatMap(({ chain }) => chain));
  const counted = opinions.filter(
    (each) =>
      each.decision !== 'allow' || (mayGoAhead && !overruled.has(each) && !each.isOverruled?.(winner?.input)),
  );

  const decision = STRICTEST_FIRST.find((each) => counted.some((opinion) => opinion.decision === each));
  if (decision) {
    const winners = counted.filter((opinion) => opinion.decision === decision);
    Object.assign(verdict, { decision }, reasons(winners.map(({ reason }) => reason)));
  }
  if (winner && mayGoAhead && decision !== 'deny') verdict.input = winner.input;
  if (decision === 'ask' && opinions.some(({ deferred }) => deferred)) verdict.deferred = true;

  // A refusal of the output outweighs a replacement, which may have kept what was refused.
  const replacing = opinions.filter(({ output }) => output !== undefined);
  const last = replacing.findLast((each) => each.decision === 'deny') ?? replacing.at(-1);
  if (last) verdict.output = last.output;
  for (const { label } of replacing.filter(({ output }) => !isDeepStrictEqual(output, last?.output)))
    warn(`The output from the ${label} gave way to that from the ${last?.label}`);
  const pending = opinions.flatMap(({ late }) => late ?? []);
  if (pending.length > 0) verdict.pending = pending;
  return verdict;
}

function reasons(all: readonly (string | undefined)[]): { reason?: string } {
  const reason = [...new Set(all.filter(Boolean))].join('\n');
  return reason === '' ? {} : { reason };
}
