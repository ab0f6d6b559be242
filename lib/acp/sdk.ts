import { peerError } from '../support/errors';

/** @ts-ignore The registry needs no SDK, and without one this type is `any`. */
import type { Stream } from '@agentclientprotocol/sdk' with { 'resolution-mode': 'import' };

export type { Stream };

/** What is used of the SDK. Its errors must be of its own classes, since it tells them by `instanceof`. */
export interface Sdk {
  RequestError: new (code: number, message: string, data?: unknown) => Error;
  /** Only in the versions whose connections expect that a stream can fail. */
  MessageTooLargeError?: new (limit: number) => Error;
}

/** The protocol's error codes. */
export const ErrorCode = {
  parse: -32700,
  invalidParams: -32602,
  internal: -32603,
  notFound: -32002,
  cancelled: -32800,
} as const;

export async function loadSdk(): Promise<Sdk> {
  try {
    return await import('@agentclientprotocol/sdk');
  } catch (error) {
    throw peerError('@agentclientprotocol/sdk', error);
  }
}
