import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { open, type RootDatabase } from 'lmdb';
import { withOpenLock } from './open-lock.ts';

const inodeOf = (path: string): number | undefined => statSync(path, { throwIfNoEntry: false })?.ino;

/**
 * A lock between processes that the system frees when its holder dies: the write lock of an LMDB file to which nothing
 * is ever committed. lmdb undoes a commit, or corrupts a file, if another process opens that file at the same moment,
 * so whoever opens or commits holds this mutex.
 */
export class ProcessMutex {
  /** Waiting for the lock blocks the thread, so within a process holders queue instead. */
  static readonly #inUse = new Map<string, ProcessMutex>();
  /** How long this thread has been blocked by other holders, in all. */
  static blockedMs = 0;
  readonly #path: string;
  readonly #file: RootDatabase;
  readonly #inode: number | undefined;
  readonly #waiting: { run(): Promise<void>; reject(error: unknown): void }[] = [];
  #users = 0;
  #last: Promise<void> = Promise.resolve();

  static open(path: string): ProcessMutex {
    const known = ProcessMutex.#inUse.get(resolve(path));
    const mutex = known?.isInPlace() ? known : new ProcessMutex(resolve(path));
    ProcessMutex.#inUse.set(mutex.#path, mutex);
    mutex.#users++;
    return mutex;
  }

  /** How many different mutexes this thread has open, which is one for each crawl. */
  static get count(): number {
    return ProcessMutex.#inUse.size;
  }

  private constructor(path: string) {
    this.#path = path;
    const before = inodeOf(path);
    this.#file = withOpenLock(path, () => open({ path, noSync: true, overlappingSync: false }));
    this.#inode = before ?? inodeOf(path);
  }

  /** False once its folder has been removed, so that it guards nothing that is at that path now. */
  isInPlace(): boolean {
    return this.#inode !== undefined && inodeOf(this.#path) === this.#inode;
  }

  /** Runs `work` under the mutex, side by side with all that is waiting by then, so that it shares one commit. */
  runExclusive<T>(work: () => T | Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const run = async (): Promise<void> => resolve(await work());
      if (this.#waiting.push({ run, reject }) === 1) this.#last = this.#last.then(() => this.#runWaiting());
    });
  }

  async close(): Promise<void> {
    await this.#last;
    if (--this.#users > 0) return;
    if (ProcessMutex.#inUse.get(this.#path) === this) ProcessMutex.#inUse.delete(this.#path);
    await withOpenLock(this.#path, () => this.#file.close());
  }

  async #runWaiting(): Promise<void> {
    const works = this.#waiting.splice(0);
    const askedAt = performance.now();
    try {
      await this.#file.transactionSync(() => {
        ProcessMutex.blockedMs += performance.now() - askedAt;
        return Promise.all(works.map(({ run, reject }) => run().catch(reject)));
      });
    } catch (error) {
      for (const { reject } of works) reject(error);
    }
  }
}
