export interface Clock {
  /** Milliseconds that never go back. */
  now(): number;
  /** Returns a function that calls the timer off. */
  after(ms: number, action: () => void): () => void;
}

export const systemClock: Clock = {
  now: (): number => performance.now(),
  after(ms: number, action: () => void): () => void {
    const timer = setTimeout(action, Math.ceil(ms));
    return () => clearTimeout(timer);
  },
};

/** Resolves early, and without an error, when `signal` aborts. */
export function sleep(clock: Clock, ms: number, signal?: AbortSignal): Promise<void> {
  if (ms <= 0 || signal?.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const wake = (): void => {
      cancel();
      signal?.removeEventListener('abort', wake);
      resolve();
    };
    const cancel = clock.after(ms, wake);
    signal?.addEventListener('abort', wake);
  });
}

/** A sleep that others can cut short. A ring while nobody waits ends the next wait, so none is lost. */
export class Bell {
  readonly #clock: Clock;
  #rung = false;
  #wake: (() => void) | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  ring(): void {
    if (this.#wake) this.#wake();
    else this.#rung = true;
  }

  wait(ms: number): Promise<void> {
    if (this.#rung || ms <= 0) {
      this.#rung = false;
      return Promise.resolve();
    }
    return new Promise((resolve) => {
      this.#wake = (): void => {
        cancel();
        this.#wake = undefined;
        resolve();
      };
      const cancel = this.#clock.after(ms, this.#wake);
    });
  }
}
