import { CoreGauge } from './cores.ts';
import type { Role } from './protocol.ts';
import { Thread } from './thread.ts';

/** Threads beyond the pool's size, for crawls that find every thread held up by others. */
const MAX_SPARE_THREADS = 4;
const HELD_UP_MS = 250;
const MAX_IDLE_MS = 30_000;
const RECHECK_MS = 25;

export interface PoolOptions {
  entry: URL;
  role: Role;
  size: number;
  /** Threads beyond this many start only if the process has a core to spare, since each compiles all its code anew. */
  eagerSize?: number;
  /** How long a task must have waited, since the last thread was started, before another is. */
  growAfterMs: number;
}

interface Task<T> {
  crawl: object;
  queuedAt: number;
  start(thread: T): void;
  reject(error: unknown): void;
}

/** Lends threads, which it starts on demand, to one task at a time. The crawl that holds the fewest goes first. */
export class ThreadPool<Request, Result> {
  readonly #options: PoolOptions;
  /** By crawl, the one that was served longest ago first. */
  readonly #waiting = new Map<object, Task<Thread<Request, Result>>[]>();
  readonly #busy = new Map<Thread<Request, Result>, { crawl: object; since: number }>();
  readonly #idle = new Map<Thread<Request, Result>, NodeJS.Timeout>();
  readonly #cores = new CoreGauge();
  #grewAt = 0;
  #recheck: NodeJS.Timeout | undefined;

  constructor(options: PoolOptions) {
    this.#options = options;
  }

  /** `crawl` is any object that stands for one crawl. */
  async run<T>(crawl: object, task: (thread: Thread<Request, Result>) => Promise<T>): Promise<T> {
    const thread = await new Promise<Thread<Request, Result>>((start, reject) => {
      const queue = this.#waiting.get(crawl) ?? [];
      queue.push({ crawl, queuedAt: performance.now(), start, reject });
      this.#waiting.set(crawl, queue);
      this.#dispatch();
    });
    try {
      return await task(thread);
    } finally {
      this.#release(thread);
    }
  }

  /** How many of the crawl's tasks wait for a thread. */
  waitingOf(crawl: object): number {
    return this.#waiting.get(crawl)?.length ?? 0;
  }

  /** Rejects the crawl's tasks, and ends the threads that run them. */
  cancel(crawl: object): void {
    for (const task of this.#waiting.get(crawl) ?? []) task.reject(new Error('the task was cancelled'));
    this.#waiting.delete(crawl);
    for (const [thread, use] of this.#busy) if (use.crawl === crawl) thread.end('the task was cancelled');
  }

  close(): void {
    for (const crawl of [...this.#waiting.keys()]) this.cancel(crawl);
    for (const thread of [...this.#busy.keys(), ...this.#idle.keys()]) this.#retire(thread);
  }

  #release(thread: Thread<Request, Result>): void {
    this.#busy.delete(thread);
    if (!thread.hasEnded) this.#idle.set(thread, setTimeout(() => this.#retire(thread), MAX_IDLE_MS).unref());
    this.#dispatch();
  }

  #retire(thread: Thread<Request, Result>): void {
    clearTimeout(this.#idle.get(thread));
    this.#idle.delete(thread);
    thread.end('the thread was closed');
  }

  #dispatch(): void {
    while (this.#waiting.size > 0) {
      const crawl = [...this.#waiting.keys()].reduce((a, b) => (this.#heldBy(b) < this.#heldBy(a) ? b : a));
      if (!this.#hasRoomFor(crawl)) {
        this.#recheck ??= setTimeout(() => {
          this.#recheck = undefined;
          this.#dispatch();
        }, RECHECK_MS);
        return;
      }
      const queue = this.#waiting.get(crawl) ?? [];
      const task = queue.shift();
      this.#waiting.delete(crawl);
      if (queue.length > 0) this.#waiting.set(crawl, queue);
      if (task) this.#start(task);
    }
  }

  #heldBy(crawl: object): number {
    return [...this.#busy.values()].filter((use) => use.crawl === crawl).length;
  }

  #hasRoomFor(crawl: object): boolean {
    const { size, eagerSize = size, growAfterMs } = this.#options;
    if (this.#busy.size < eagerSize) {
      if (this.#busy.size === 0 || this.#idle.size > 0) return true;
      const queuedAt = this.#waiting.get(crawl)?.[0]?.queuedAt ?? 0;
      return performance.now() - Math.max(queuedAt, this.#grewAt) >= growAfterMs;
    }
    if (this.#busy.size < size && (this.#idle.size > 0 || this.#cores.hasSpareCore())) return true;
    const busyForMs = performance.now() - Math.max(...[...this.#busy.values()].map(({ since }) => since));
    return this.#busy.size < size + MAX_SPARE_THREADS && busyForMs >= HELD_UP_MS && this.#heldBy(crawl) === 0;
  }

  #start(task: Task<Thread<Request, Result>>): void {
    try {
      if (this.#idle.size === 0) this.#grewAt = performance.now();
      // The one that was used last, so that a slow crawl lets the others retire.
      const thread = [...this.#idle.keys()].at(-1) ?? new Thread(this.#options.entry, this.#options.role);
      clearTimeout(this.#idle.get(thread));
      this.#idle.delete(thread);
      this.#busy.set(thread, { crawl: task.crawl, since: performance.now() });
      task.start(thread);
    } catch (error) {
      task.reject(error);
    }
  }
}
