import { channel } from 'node:diagnostics_channel';
import { Worker } from 'node:worker_threads';
import { codeOf, messageOf } from '@trawl/core';
import { NO_ACTIVITY, NO_REPLY, type Reply, type Role, THREAD_STARTS, type ThreadData } from './protocol.ts';

export const MAX_HEAP_MB = 768;
/** V8's default of 48 MB would be most of what a thread takes. */
const YOUNG_HEAP_MB: Record<Role, number> = { pages: 48, handler: 24, disk: 2, store: 6 };

/** Rejects the calls that a thread had not answered when it ended. */
export class ThreadEnded extends Error {
  /** What the thread was doing. */
  readonly activity: number;
  readonly code: string | undefined;

  constructor(reason: string, activity: number, code?: string) {
    super(reason);
    this.activity = activity;
    this.code = code;
  }
}

/** A worker thread that answers calls. It keeps the process alive only while a call is open. */
export class Thread<Request, Result> {
  onWarning: ((message: string) => void) | undefined;
  readonly #worker: Worker;
  readonly #activity = new Int32Array(new SharedArrayBuffer(4));
  readonly #calls = new Map<number, { resolve(result: Result): void; reject(error: unknown): void }>();
  #lastId = 0;
  #ended: ThreadEnded | undefined;

  constructor(entry: URL, role: Role) {
    channel(THREAD_STARTS).publish(role);
    const workerData: ThreadData = { role, activity: this.#activity };
    this.#worker = new Worker(entry, {
      workerData,
      argv: process.argv.slice(2),
      // A thread refuses to load a file under `--input-type`. Otherwise it inherits all, such as a handler's loader.
      execArgv: process.execArgv.some((flag) => flag.startsWith('--input-type')) ? [] : undefined,
      resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB, maxYoungGenerationSizeMb: YOUNG_HEAP_MB[role] },
    });
    this.#worker.on('message', (reply: Reply<Result>) => this.#receive(reply));
    // The event does not say which call the reply was for, so all of them end.
    this.#worker.on('messageerror', (error) =>
      this.end(`gave a reply that cannot be read: ${messageOf(error)}`, NO_REPLY),
    );
    this.#worker.on('error', (error) => {
      const code = codeOf(error);
      const reason = code === 'ERR_WORKER_OUT_OF_MEMORY' ? `needed more than ${MAX_HEAP_MB} MB` : messageOf(error);
      this.end(reason, code);
    });
    this.#worker.on('exit', (exitCode) => this.end(`called process.exit(${exitCode})`));
    this.#worker.unref();
  }

  get activity(): number {
    return Atomics.load(this.#activity, 0);
  }

  get hasEnded(): boolean {
    return this.#ended !== undefined;
  }

  /** How long its event loop has waited for something to do, in all. */
  get idleMs(): number {
    return this.#worker.performance.eventLoopUtilization().idle;
  }

  /** When `signal` aborts, the call rejects with its reason, and the thread carries on. */
  async call(request: Request, signal?: AbortSignal): Promise<Result> {
    if (this.#ended) throw new ThreadEnded(this.#ended.message, NO_ACTIVITY, this.#ended.code);
    signal?.throwIfAborted();
    const id = ++this.#lastId;
    const giveUp = (): void => this.#calls.get(id)?.reject(signal?.reason);
    signal?.addEventListener('abort', giveUp);
    this.#worker.ref();
    try {
      return await new Promise<Result>((resolve, reject) => {
        this.#calls.set(id, { resolve, reject });
        this.#worker.postMessage({ id, request });
      });
    } finally {
      signal?.removeEventListener('abort', giveUp);
      this.#calls.delete(id);
      if (this.#calls.size === 0) this.#worker.unref();
    }
  }

  /** Stops the thread, whatever it is doing. */
  end(reason: string, code?: string): void {
    if (this.#ended) return;
    this.#ended = new ThreadEnded(reason, this.activity, code);
    void this.#worker.terminate();
    for (const { reject } of this.#calls.values()) reject(this.#ended);
  }

  #receive(reply: Reply<Result>): void {
    // A handler can post messages of its own.
    if (typeof reply !== 'object' || reply === null) return;
    if ('warning' in reply) this.onWarning?.(reply.warning);
    else if ('error' in reply) this.#calls.get(reply.id)?.reject(Object.assign(new Error(), reply.error));
    else this.#calls.get(reply.id)?.resolve(reply.result);
  }
}
