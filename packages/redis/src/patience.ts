import { RedisAwayError } from './connection.ts';

const PATIENCE_MS = 2000;

/** Calls to one node that are given up when it is away or hangs, so that a node that is down holds up no other. */
export class Patience {
  #overdueCalls = 0;

  /** Gives nothing if the node does not answer. While one call is overdue, no other is made. */
  async ifReachable<T>(attempt: () => Promise<T>): Promise<T | undefined> {
    if (this.#overdueCalls > 0) return undefined;
    const call = attempt().catch((error: unknown) => {
      if (error instanceof RedisAwayError) return undefined;
      throw error;
    });
    let timer: NodeJS.Timeout | undefined;
    const overdue = new Promise<undefined>((resolve) => {
      timer = setTimeout(() => {
        this.#overdueCalls++;
        void Promise.allSettled([call]).then(() => this.#overdueCalls--);
        resolve(undefined);
      }, PATIENCE_MS);
    });
    return Promise.race([call, overdue]).finally(() => clearTimeout(timer));
  }
}
