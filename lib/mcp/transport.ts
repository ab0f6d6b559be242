import { constants } from 'node:buffer';
import { once } from 'node:events';
import type { Stream } from 'node:stream';
import { callSafely } from '../output/callback';
import { exitError } from '../framing/exit-error';
import { childEnvironment } from '../framing/layered-environment';
import { MessageLines } from '../framing/message-lines';
import { codedError } from '../support/errors';
import { loadAhead } from '../backends/select';
import { endedAndRead, endInput, spawnServer, unconfirmedError } from '../framing/stdio-server';
import type { Job, JobReport } from '../job/types';
import {
  readServer,
  readSettings,
  type JobTransportOptions,
  type ServerParameters,
  type Settings,
} from './options';
import { loadSdk, type JSONRPCMessage, type Sdk } from './sdk';
import { ServerStderr } from '../framing/stderr-stream';

loadAhead();

/** One run of the server. */
interface Run {
  readonly job: Job;
  readonly sdk: Sdk;
  /** Resolves after `onclose`. */
  readonly finished: Promise<void>;
  closing?: Promise<void>;
  /** The id of `initialize`, until it is answered. */
  handshake?: unknown;
}

/** The SDK's code for a closed connection. */
const CONNECTION_CLOSED = -32000;

/** The MCP SDK's `StdioClientTransport`, with the server in a job: closing it ends all that the server started. */
export class JobStdioClientTransport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  readonly #server: ServerParameters;
  readonly #settings: Settings;
  #stderr: ServerStderr | null = null;
  #run: Run | undefined;
  #lastJob: Job | undefined;

  constructor(server: ServerParameters, options: JobTransportOptions = {}) {
    const { stderr } = readServer(server);
    this.#server = server;
    this.#settings = readSettings(options);
    if (stderr === 'pipe' || stderr === 'overlapped') this.#stderr = new ServerStderr();
    loadAhead(this.#settings.mechanism);
  }

  /** With `stderr: 'pipe'`, the server's stderr. It is there before `start`, so that no early output is missed. */
  get stderr(): Stream | null {
    return this.#stderr;
  }

  /** The root's pid, from `start` until `close`. */
  get pid(): number | null {
    return this.#run?.closing ? null : (this.#run?.job.pid ?? null);
  }

  /** The server's job, from `start` on. */
  get job(): Job | undefined {
    return this.#lastJob;
  }

  /** Starts the server. The SDK's `Client.connect` calls it. */
  async start(): Promise<void> {
    if (this.#run) {
      throw codedError(
        'ERR_ALREADY_STARTED',
        'The transport is already started: Client.connect() calls start()',
      );
    }
    const sdk = loadSdk();
    const { command, args, cwd, env, stderr, maxBufferSize } = readServer(this.#server);
    const job = spawnServer(command, args ?? [], {
      cwd,
      env: childEnvironment(sdk.getDefaultEnvironment(), env ?? {}, []),
      stdio: ['pipe', 'pipe', stderr ?? 'inherit'],
      graceMs: this.#settings.graceMs,
      windowsStop: this.#settings.windowsStop,
      mechanism: this.#settings.mechanism,
    });
    this.#lastJob = job;
    const run: Run = { job, sdk, finished: endedAndRead(job).then((report) => this.#finish(run, report)) };
    this.#run = run;
    for (const source of [job.child, job.child.stdin, job.child.stdout, job.child.stderr]) {
      source?.on('error', (error: Error) => this.#report(error));
    }
    this.#readMessages(run, maxBufferSize ?? sdk.STDIO_DEFAULT_MAX_BUFFER_SIZE ?? Infinity);
    if (this.#stderr?.isUsed) this.#stderr = new ServerStderr();
    if (job.child.stderr) this.#stderr?.follow(job.child.stderr, job.ended);
    await once(job.child, 'spawn');
  }

  /** Resolves once the message is written. A failed write goes to `onerror`. */
  async send(message: JSONRPCMessage): Promise<void> {
    const run = this.#run;
    const stdin = run?.job.child.stdin;
    if (!run || run.closing || !stdin) throw codedError('ERR_NOT_CONNECTED', 'Not connected');
    if ('id' in message && 'method' in message && message.method === 'initialize') run.handshake = message.id;
    const line = run.sdk.serializeMessage(message);
    await new Promise((resolve) => stdin.write(line, resolve));
  }

  /** Ends stdin, then sends TERM, then KILL, to the whole tree. Resolves once it is gone and `onclose` has fired. */
  async close(): Promise<void> {
    const run = this.#run;
    if (run) await (run.closing ??= this.#end(run, this.#settings.eofGraceMs));
  }

  /**
   * By this and `_dispose`, version 2 of the client knows that it can ask a second copy of the server for its protocol
   * version. Some servers exit at that question.
   * @internal
   */
  get _serverParams(): ServerParameters {
    return this.#server;
  }

  /** @internal */
  async _dispose(): Promise<void> {
    const run = this.#run;
    if (run) await (run.closing ??= this.#end(run, 0));
  }

  async #end({ job, finished }: Run, eofGraceMs: number): Promise<void> {
    await endInput(job, eofGraceMs);
    await job.terminate();
    await finished;
  }

  #finish(run: Run, report: JobReport): void {
    this.#run = undefined;
    if (!run.closing && report.reason === 'exit') this.#explainExit(run, report);
    if (report.cleanup === 'unconfirmed') this.#report(unconfirmedError(run.job, report));
    callSafely('onclose', () => this.onclose?.());
  }

  /** By itself the SDK tells its callers only that the connection has closed. */
  #explainExit({ handshake }: Run, { exitCode, signalCode }: JobReport): void {
    const data = { exitCode, signalCode, stderrTail: this.#stderr?.tail.message() ?? '' };
    const error = exitError('Connection closed: the server', data);
    if (exitCode !== 0) this.#report(error);
    if (handshake === undefined) return;
    const answer = { code: CONNECTION_CLOSED, message: error.message, data };
    this.#deliver({ jsonrpc: '2.0', id: handshake, error: answer } as JSONRPCMessage);
  }

  #readMessages(run: Run, maxBufferSize: number): void {
    const limit = Math.min(maxBufferSize, constants.MAX_STRING_LENGTH);
    const tooLong = `A line from the server exceeded the maximum size of ${limit} bytes (maxBufferSize)`;
    const lines = new MessageLines(limit, () => codedError('ERR_MESSAGE_TOO_LARGE', tooLong));
    const { stdout } = run.job.child;
    const onEnd = (): void => {
      for (const text of lines.end()) this.#receive(run, text);
    };
    const onData = (chunk: Buffer): void => {
      try {
        for (const text of lines.push(chunk)) this.#receive(run, text);
      } catch (error) {
        // The rest of an oversized line is no message. It is drained, so that the server can still exit.
        stdout?.off('data', onData).off('end', onEnd).resume();
        void this.close();
        this.#report(error);
      }
    };
    stdout?.on('data', onData).once('end', onEnd);
  }

  #receive(run: Run, text: string): void {
    try {
      const message = run.sdk.deserializeMessage(text);
      if ('id' in message && !('method' in message) && message.id === run.handshake)
        run.handshake = undefined;
      this.#deliver(message);
    } catch (error) {
      this.#report(error);
    }
  }

  #deliver(message: JSONRPCMessage): void {
    // The wrapper runs at once, and turns a throw and a rejection into the same thing.
    const call = async (): Promise<void> => this.onmessage?.(message);
    call().catch((error: unknown) => this.#report(error));
  }

  #report(error: unknown): void {
    callSafely('onerror', () => this.onerror?.(error as Error));
  }
}
