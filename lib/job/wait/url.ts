import type { ClientRequest } from 'node:http';
import { escapeLine } from '../../output/escapes';
import { errorCode, errorMessage, invalid } from '../../support/errors';
import { Poll } from '../../support/poll';
import { findListeners, hiddenText } from '../inspect';
import type { Job } from '../types';
import type { Condition } from './condition';

const PACE = { firstMs: 10, longestMs: 250 };
const MOST_REDIRECTS = 5;
/** A development server compiles its first page on request. */
const REQUEST_MS = 30_000;
const BY_NAME = /^(.+\.)?localhost\.?$|^(0\.0\.0\.0|::)$/;
const LOOPBACK = /^(127(\.\d+){3}|::1)$/;

export interface WantedUrl {
  url: URL;
  accepts: (code: number) => boolean;
}

export function readUrl(given: unknown, status: unknown = (code: number) => code < 400): WantedUrl {
  const url = URL.canParse(String(given)) ? new URL(String(given)) : undefined;
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:')
    throw invalid('url', 'an http or https URL', given);
  if (typeof status !== 'function') throw invalid('status', 'a function', status);
  return { url, accepts: status as WantedUrl['accepts'] };
}

/** Asks for the URL until its status is accepted. A redirect that is not is followed, within its host. */
export function watchUrl(
  job: Job,
  { url: first, accepts }: WantedUrl,
  found: (status: number) => void,
  failed: (error: unknown) => void,
): Condition {
  let remarks: string[] = [];
  let request: ClientRequest | undefined;
  let poll: Poll | undefined;
  let stopped = false;

  /** Resolves with nothing if there is no answer. */
  function get(url: URL): Promise<{ status: number; location: string | undefined } | undefined> | undefined {
    const host = url.hostname.replace(/^\[|\]$/g, '');
    const isLocal = BY_NAME.test(host) || LOOPBACK.test(host);
    const address = isLocal
      ? membersAddress(host, Number(url.port) || (url.protocol === 'http:' ? 80 : 443))
      : host;
    if (address === undefined) return undefined;
    const http = require('node:http') as typeof import('node:http');
    const { get: send } = url.protocol === 'http:' ? http : (require('node:https') as typeof http);
    // A member's own certificate is seldom signed, and that it is a member's is known already.
    const options = {
      hostname: address,
      headers: { host: url.host },
      agent: false,
      rejectUnauthorized: !isLocal,
    };
    return new Promise((resolve) => {
      const sent = (request = send(
        url,
        { ...options, timeout: REQUEST_MS },
        ({ statusCode = 0, headers }) => {
          remarks = [`Its last answer had the status ${statusCode}`];
          resolve({ status: statusCode, location: headers.location });
          sent
            .removeAllListeners('error')
            .on('error', () => {})
            .destroy();
        },
      ));
      sent
        .on('timeout', () => sent.destroy())
        .on('error', (error) => {
          remarks = [`The last request failed: ${escapeLine(errorCode(error) ?? errorMessage(error))}`];
          resolve(undefined);
        });
    });
  }

  /** Where to connect so that a member answers, and not a stranger who has the same port on another address. */
  function membersAddress(host: string, port: number): string | undefined {
    const { found: all, hidden } = findListeners(job);
    remarks = [`No member listens on port ${port}`, ...(hidden.length > 0 ? [hiddenText(hidden)] : [])];
    const addresses = all.filter((each) => each.port === port).map(({ address }) => address);
    const serves = (ip: string): boolean =>
      addresses.some(
        (address) => address === ip || address === '::' || (address === '0.0.0.0' && ip !== '::1'),
      );
    if (LOOPBACK.test(host)) return serves(host) ? host : undefined;
    return addresses.includes('::') ? '::1' : ['127.0.0.1', '::1'].find(serves);
  }

  /** Returns whether the wait is over. */
  async function ask(): Promise<boolean> {
    let url = first;
    for (let count = 0; count <= MOST_REDIRECTS && !stopped; count++) {
      const answer = await get(url);
      if (answer && accepts(answer.status)) {
        found(answer.status);
        return true;
      }
      const target = answer?.location;
      if (Math.floor((answer?.status ?? 0) / 100) !== 3 || !target || !URL.canParse(target, url.href)) break;
      url = new URL(target, url);
      if (url.origin !== first.origin) break;
    }
    return stopped;
  }

  const look = (): Promise<boolean> =>
    ask().catch((error: unknown) => {
      failed(error);
      return true;
    });
  void look().then((isOver) => isOver || stopped || (poll = new Poll(PACE, look)));
  return {
    remarks: () => remarks,
    stop() {
      stopped = true;
      poll?.cancel();
      request?.destroy();
    },
  };
}
