import { fork } from 'node:child_process';
import {
  type AllSettings,
  type CookieStore,
  type Credentials,
  type Log,
  type LogLevel,
  type Observer,
  TrawlError,
  type WorkObserver,
} from '@trawl/core';
import { answerCookieCall, type CookieCall, type CookieReply } from './child-cookies.ts';

/** Sent over the IPC channel, since arguments and the environment would show the credentials to other users. */
export interface ChildJob {
  name: string;
  credentials: Credentials;
  settings: AllSettings;
}

export type ObserverCall = {
  [Method in keyof WorkObserver]: [Method, ...Parameters<WorkObserver[Method]>];
}[keyof WorkObserver];

export type ToChild = { job: ChildJob; observed: boolean } | { cookies: CookieReply } | 'stop';
export type FromChild =
  | { log: [LogLevel, string, Record<string, unknown>?] }
  | { label: string; calls: ObserverCall[] }
  | { fault: string }
  | { cookies: CookieCall };

interface Parent {
  log: Log;
  observer: Observer | undefined;
  cookies: CookieStore;
  signal: AbortSignal;
}

const MAX_RESTARTS = 20;

/** Runs one worker process until `signal` aborts, and starts it again if it is killed. */
export async function runChild(job: ChildJob, parent: Parent): Promise<void> {
  for (let restarts = 0; !parent.signal.aborted && restarts <= MAX_RESTARTS; restarts++) {
    const death = await runOnce(job, parent);
    if (death === undefined || parent.signal.aborted) return;
    parent.log(
      'warn',
      `A worker process ended (${death}). ${restarts < MAX_RESTARTS ? 'Starting another.' : 'The others carry on.'}`,
    );
  }
}

function runOnce(job: ChildJob, { log, observer, cookies, signal }: Parent): Promise<string | undefined> {
  return new Promise((resolve, reject) => {
    const child = fork(new URL('child.js', import.meta.url), { stdio: ['ignore', 'inherit', 'inherit', 'ipc'] });
    // A child that has just died cannot be written to, and its `close` event tells the rest.
    const send = (message: ToChild): unknown => child.send(message, () => {});
    const stop = (): unknown => send('stop');
    let work: WorkObserver | undefined;
    let fault: string | undefined;
    child.on('message', (message: FromChild) => {
      if ('log' in message) log(...message.log);
      else if ('cookies' in message)
        answerCookieCall(cookies, message.cookies).then((reply) => send({ cookies: reply }), reject);
      else if ('fault' in message) fault = message.fault;
      else {
        for (const [method, ...args] of message.calls) {
          work ??= observer?.work(message.label);
          if (work) Reflect.apply(work[method], work, args);
          if (method === 'left') work = undefined;
        }
      }
    });
    child.on('error', reject).on('close', (code, killedBy) => {
      signal.removeEventListener('abort', stop);
      work?.left();
      if (fault !== undefined) reject(new TrawlError(fault));
      else resolve(code === 0 ? undefined : (killedBy ?? `exit ${code}`));
    });
    send({ job, observed: observer !== undefined });
    signal.addEventListener('abort', stop);
  });
}
