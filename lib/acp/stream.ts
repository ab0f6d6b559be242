import type { Writable } from 'node:stream';
import { MessageLines } from '../framing/message-lines';
import { codedError, unlessThrown } from '../support/errors';
import type { Job } from '../job/types';
import { turn } from '../support/timer';
import { Inbox } from './inbox';
import { ErrorCode, type Sdk, type Stream } from './sdk';

export interface StreamRules {
  readonly sdk: Sdk;
  readonly maxMessageBytes: number;
  /** Takes what is on stdout and is no message. */
  readonly onNoise: (text: string) => void;
  /** No conversation is possible any more. */
  readonly onBroken: () => void;
  /** Resolves once the agent has exited. */
  readonly explainExit: () => Promise<Error>;
}

interface Message {
  jsonrpc?: string;
  id?: unknown;
  method?: unknown;
  error?: unknown;
}

/** Messages are queued in batches, which saves several promises for each. */
const LARGEST_BATCH = 1024;
const PARSE_ERROR = { jsonrpc: '2.0', id: null, error: { code: ErrorCode.parse, message: 'Parse error' } };

/**
 * The agent's messages, both ways. The SDK's own framing is not used: it parses without back-pressure, and a reply that
 * it cannot write, or a line that is too long, costs it messages that have already arrived.
 */
export class MessageStream {
  readonly stream: Stream;
  readonly #stdin: Writable;
  readonly #inbox: Inbox;
  readonly #rules: StreamRules;
  /** The ids of our requests that have no answer yet. */
  readonly #unanswered = new Set<unknown>();
  #over = false;

  constructor(job: Job, rules: StreamRules) {
    this.#stdin = job.child.stdin!.on('error', rules.onBroken);
    this.#inbox = new Inbox(job);
    this.#rules = rules;
    job.child.stdout!.once('close', rules.onBroken);
    const batches = this.#read();
    const readable = new ReadableStream<unknown>(
      {
        async pull(controller) {
          const { done, value } = await batches.next();
          if (done) controller.close();
          else for (const message of value) controller.enqueue(message);
        },
        cancel: () => this.#giveUp(),
      },
      { highWaterMark: 0 },
    );
    const writable = new WritableStream<Message>({ write: (message) => this.#write(message) });
    this.stream = { readable, writable } as Stream;
  }

  async #write(message: Message | Message[]): Promise<void> {
    for (const { id, method } of each(message)) {
      if (method !== undefined && id !== undefined) this.#unanswered.add(id);
    }
    const line = `${JSON.stringify(message)}\n`;
    const failure = this.#stdin.writable
      ? await new Promise<Error | null | undefined>((resolve) => this.#stdin.write(line, resolve))
      : codedError('EPIPE', "The agent's stdin is closed");
    if (!failure) return;
    this.#rules.onBroken();
    // A failed write makes the SDK close the connection, with the agent's last messages unread. A reader learns of the
    // failure after those.
    if (this.#over || !this.stream.readable.locked) throw failure;
  }

  /** No batch is empty, since a pull that enqueues nothing is not repeated. */
  async *#read(): AsyncGenerator<unknown[], void> {
    const lines = new MessageLines(this.#rules.maxMessageBytes, () => this.#tooLarge());
    let failure: Error | undefined;
    try {
      for (let chunk; (chunk = await this.#inbox.next());) yield* this.#parse(lines.push(chunk));
      yield* this.#parse(lines.end());
      // A connection that is made after the agent's exit has yet to write its first request.
      await turn();
      if (this.#unanswered.size > 0) failure = await this.#rules.explainExit();
    } catch (error) {
      failure = error as Error;
    }
    this.#giveUp();
    if (!failure) return;
    if (this.#rules.sdk.MessageTooLargeError) throw failure;
    // Older SDKs leave requests pending when the stream ends, and take its failure for an unhandled rejection.
    const { message } = failure;
    const error = { code: ErrorCode.internal, message, data: Object.fromEntries(Object.entries(failure)) };
    for (const id of this.#unanswered) yield [{ jsonrpc: '2.0', id, error }];
  }

  *#parse(texts: Iterable<string>): Generator<unknown[]> {
    const batch: unknown[] = [];
    try {
      for (const text of texts) {
        const message = toMessage(text);
        if (!message) {
          this.#refuse(text);
          continue;
        }
        for (const { id, method } of each(message)) if (method === undefined) this.#unanswered.delete(id);
        if (batch.push(message) === LARGEST_BATCH) yield batch.splice(0);
      }
    } finally {
      // Also before the error for a line that is too long.
      if (batch.length > 0) yield batch;
    }
  }

  #refuse(noise: string): void {
    this.#rules.onNoise(noise);
    // An agent that reads no replies must neither stall its own messages nor fill our memory.
    const { writable, writableLength } = this.#stdin;
    if (writable && writableLength === 0) this.#stdin.write(`${JSON.stringify(PARSE_ERROR)}\n`);
  }

  #tooLarge(): Error {
    const { sdk, maxMessageBytes } = this.#rules;
    if (sdk.MessageTooLargeError) return new sdk.MessageTooLargeError(maxMessageBytes);
    return new Error(`A line from the agent is longer than maxMessageBytes (${maxMessageBytes})`);
  }

  #giveUp(): void {
    this.#over = true;
    this.#inbox.discard();
    this.#rules.onBroken();
  }
}

function each(message: Message | Message[]): Message[] {
  return Array.isArray(message) ? message : [message];
}

/** An object, or a batch of them. Whether it is valid is for the connection to say. */
function toMessage(text: string): Message | Message[] | undefined {
  // A failed parse is slow, and most noise is plain text.
  if (!/^(\[\s*)?\{/.test(text)) return undefined;
  const value = unlessThrown(() => JSON.parse(text) as Message | Message[]);
  return value && each(value).every((one) => one && typeof one === 'object') ? value : undefined;
}
