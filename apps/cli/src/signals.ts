import type { Log } from '@trawl/core';

const EXIT_CODES = { SIGINT: 130, SIGTERM: 143 } as const;
/** `npm run`, `npx` and `timeout` pass on a signal that the whole process group has had already. */
const ECHO_MS = 20;

export interface Interruption {
  signal: AbortSignal;
  /** Set once a signal has come. */
  exitCode: number | undefined;
}

/** The first signal asks `work` to stop. A second exits at once, which is safe because the store holds everything. */
export async function interruptible<T>(
  log: Log,
  message: string,
  work: (interruption: Interruption) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  const interruption: Interruption = { signal: controller.signal, exitCode: undefined };
  let firstAt = 0;
  const onSignal = (name: keyof typeof EXIT_CODES): void => {
    if (controller.signal.aborted) {
      if (performance.now() - firstAt > ECHO_MS) process.exit(EXIT_CODES[name]);
      return;
    }
    firstAt = performance.now();
    interruption.exitCode = EXIT_CODES[name];
    controller.abort();
    log('info', `${message} A second signal exits at once, and loses nothing.`);
  };
  const names = ['SIGINT', 'SIGTERM'] as const;
  for (const name of names) process.on(name, onSignal);
  try {
    return await work(interruption);
  } finally {
    for (const name of names) process.off(name, onSignal);
  }
}
