import { parentPort, workerData } from 'node:worker_threads';

export type Role = 'pages' | 'handler' | 'disk' | 'store';

/** The diagnostics channel that is told the role of each thread that starts. */
export const THREAD_STARTS = 'trawl:thread';

export interface ThreadData {
  role: Role;
  /** One shared cell, in which the thread says what it is doing. It can be read while the thread is stuck, or dead. */
  activity: Int32Array;
}

/** The activity of a thread that is doing nothing for which a page could be blamed. */
export const NO_ACTIVITY = 0;

/** The code of a call whose reply could not be passed between the threads, or never came. */
export const NO_REPLY = 'ERR_NO_REPLY';

export interface Call<Request> {
  id: number;
  request: Request;
}

export type Reply<Result> =
  { id: number; result: Result } | { id: number; error: { message: string; code?: string } } | { warning: string };

export function setActivity(activity: number): void {
  Atomics.store((workerData as ThreadData).activity, 0, activity);
}

/** Answers the calls that this thread is sent. Calls to an async `answer` overlap. */
export function serve<Request, Result>(answer: (request: Request) => Result | Promise<Result>): void {
  parentPort?.on('message', async ({ id, request }: Call<Request>) => {
    let isAnswered = false;
    try {
      const result = await answer(request);
      isAnswered = true;
      parentPort?.postMessage({ id, result });
    } catch (error) {
      // A cloned error would lose its code.
      const { message, code } = error as NodeJS.ErrnoException;
      parentPort?.postMessage({ id, error: { message, code: isAnswered ? NO_REPLY : code } });
    }
  });
}
