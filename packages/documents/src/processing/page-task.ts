import {
  type Failure,
  messageOf,
  type Processed,
  type ProcessJob,
  type RawResponse,
  STEPS,
  type StepId,
} from '@trawl/core';
import type { ReadResponse } from '@trawl/web';
import type { PackedLinks } from './packed-links.ts';

export interface ReadOptions {
  maxBytes: number;
  agent: string;
  assets: boolean;
}

/** Decompresses a response and, if it is a page, scans it. */
export type Read = (raw: RawResponse, options: ReadOptions) => ReadResponse | Failure;

export type Phase = 'read' | 'parse' | 'select' | StepId;
/** The parts of a page's processing. While one runs, its index plus one is the thread's activity. */
export const PHASES = ['read', 'parse', 'select', ...Object.keys(STEPS)] as Phase[];

/** All that a thread needs to process one response. */
export interface PageTask {
  job: ProcessJob;
  readOptions: ReadOptions;
  steps: StepId[];
  /** The crawl's plan as JSON, which is cheaper to send with each page than an object. */
  plan: string;
  warc: boolean;
  /** The phases that ended a thread on an earlier try, each with the reason. They are left out. */
  failedPhases: Partial<Record<Phase, string>>;
  /** It has its crawl's `LargeTurn`. Without this, a thread answers a large page with `LargePage`. */
  isAlone?: boolean;
}

/** A page's size is known only once a thread has decompressed it. */
export interface LargePage {
  kind: 'large';
}

/** `pageLinks` are the links of its page, whose own list is empty. */
export type ThreadReply = (Processed | Failure | LargePage) & { pageLinks?: PackedLinks };

const MAX_ERROR_LENGTH = 500;

export function addHandlerError(processed: Pick<Processed, 'handlerError'>, step: string, error: unknown): void {
  const message = `${step}: ${describe(error)}`.slice(0, MAX_ERROR_LENGTH);
  processed.handlerError = processed.handlerError === undefined ? message : `${processed.handlerError}; ${message}`;
}

/** A handler can throw anything. */
export function describe(error: unknown): string {
  try {
    return `${messageOf(error)}`;
  } catch {
    return 'threw a value that has no text';
  }
}

/** A page that cannot be decoded has failed. A file is still there, and any other response was only read for the archive. */
export function unreadable(raw: RawResponse, failure: Failure): Processed | Failure {
  if (raw.isPage) return failure;
  const reason = failure.reason === 'too-large' ? 'too-large' : failure.reason === 'truncated' ? 'cut' : 'damaged';
  return { kind: 'processed', unread: raw.reader === undefined ? undefined : reason };
}

/** Remembers a failure too, so that a page that cannot be parsed is tried once. */
export function once<T>(make: () => T): () => T {
  let made: { value: T } | { error: unknown } | undefined;
  return () => {
    try {
      made ??= { value: make() };
    } catch (error) {
      made = { error };
    }
    if ('error' in made) throw made.error;
    return made.value;
  };
}
