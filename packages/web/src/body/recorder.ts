import type { Outcome, RawResponse } from '@trawl/core';
import { findShortage } from '../net/overload.ts';
import { outcomeOfError } from '../net/transport.ts';
import type { Reply } from '../reply.ts';
import { HeldBody } from './held.ts';
import type { BodyReader, Control } from './reader.ts';
import { SpoolFile } from './spool.ts';

const MAX_HELD_BYTES = 8 * 1024 * 1024;
/** A file that declares up to this size is recorded whole. */
const MAX_DECLARED_FILE_BYTES = 1_000_000_000;
/** Any other may be an endless stream. */
const MAX_FILE_BYTES = 100_000_000;

/**
 * With `--warc`, stands between an exchange and its reader, and copies the body. The reader alone decides the outcome.
 * When it needs no more of the body, the recorder reads on, and what goes wrong from then on only cuts the record short.
 */
export class Recorder implements BodyReader {
  readonly #reply: Reply;
  readonly #exchange: Control;
  #reader: BodyReader | undefined;
  #outcome: Outcome | undefined;
  #copy: HeldBody | SpoolFile = new HeldBody();
  #bytes = 0;
  #truncated: RawResponse['truncated'];
  #hasEnded = false;
  #isHandedOver = false;

  constructor(reply: Reply, exchange: Control, makeReader: (control: Control) => BodyReader) {
    this.#reply = reply;
    this.#exchange = exchange;
    this.#tell(() => {
      this.#reader = makeReader({
        finish: (outcome) => this.#decide(outcome),
        fail: (error) => this.#readerFailed(error),
        resume: () => exchange.resume(),
        hurry: () => {},
        reserve: (bytes) => exchange.reserve(bytes),
      });
    });
  }

  data(chunk: Buffer): boolean {
    const hasRoom = this.#addToCopy(chunk);
    const wantsMore = this.#tell(() => this.#reader?.data(chunk)) ?? true;
    this.#finishIfDone();
    // A parser paused on the last byte would take the server's hanging up for a cut.
    return (hasRoom && (wantsMore || this.#outcome !== undefined)) || this.#bytes === this.#reply.facts.length;
  }

  end(): void {
    this.#hasEnded = true;
    this.#tell(() => this.#reader?.end());
    this.#finishIfDone();
  }

  fallback(failure: Outcome): Outcome {
    const timedOut = failure.kind === 'failed' && failure.reason === 'timeout';
    if (!this.#hasEnded) this.#truncated ??= timedOut ? 'time' : 'disconnect';
    return this.#withCopy(this.#outcome ?? this.#reader?.fallback?.(failure) ?? failure);
  }

  dispose(): void {
    this.#reader?.dispose?.();
    if (!this.#isHandedOver && this.#copy instanceof SpoolFile) this.#copy.close();
  }

  /** Calls the reader, unless it has had its say. */
  #tell<T>(call: () => T): T | undefined {
    try {
      return this.#outcome === undefined ? call() : undefined;
    } catch (error) {
      this.#readerFailed(error);
      return undefined;
    }
  }

  #readerFailed(error: unknown): void {
    if (findShortage(error) !== undefined) {
      this.#exchange.fail(error);
      return;
    }
    const failure = outcomeOfError(error, this.#reply.head.status);
    this.#decide(this.#reader?.fallback?.(failure) ?? failure);
  }

  #decide(outcome: Outcome): void {
    if (this.#outcome !== undefined) return;
    this.#outcome = outcome;
    if ('raw' in outcome && outcome.raw !== undefined) this.#exchange.finish(outcome);
    else if (!this.#finishIfDone()) this.#exchange.resume();
  }

  #finishIfDone(): boolean {
    const outcome = this.#outcome;
    const isDone = outcome !== undefined && (this.#hasEnded || this.#truncated !== undefined);
    if (isDone && !this.#isHandedOver) this.#exchange.finish(this.#withCopy(outcome));
    return isDone;
  }

  /** False asks for a pause. */
  #addToCopy(chunk: Buffer): boolean {
    const part = chunk.subarray(0, this.#truncated ? 0 : Math.max(0, this.#limit() - this.#bytes));
    if (part.length < chunk.length) this.#truncated = 'length';
    if (part.length === 0) return true;
    this.#bytes += part.length;
    const expectedBytes = Math.max(this.#bytes, this.#reply.facts.length ?? 0);
    if (this.#copy instanceof HeldBody && expectedBytes > MAX_HELD_BYTES) {
      const held = this.#copy.bytes;
      this.#copy = new SpoolFile();
      this.#copy.add(held);
    }
    this.#copy.add(part);
    return this.#copy instanceof SpoolFile || this.#exchange.reserve(part.length) === undefined;
  }

  /** `--max-bytes` holds for all but a file that answers 2xx. */
  #limit(): number {
    const { facts, head, request, reading } = this.#reply;
    const { maxBytes } = reading.settings;
    if (head.status >= 300 || request.purpose === 'robots' || this.#outcome?.kind === 'failed') return maxBytes;
    const { length = Number.POSITIVE_INFINITY } = facts;
    return Math.max(maxBytes, length <= MAX_DECLARED_FILE_BYTES ? length : 0, MAX_FILE_BYTES);
  }

  #withCopy(outcome: Outcome): Outcome {
    if (outcome.kind === 'private-address' || outcome.raw !== undefined) return outcome;
    this.#isHandedOver = true;
    const copy = this.#copy;
    const { codings } = this.#reply.facts;
    const raw = this.#reply.raw(copy instanceof HeldBody ? copy.bytes : Buffer.alloc(0), codings);
    const recorded = { ...outcome, raw };
    if (copy instanceof SpoolFile) recorded.spool = copy;
    if (this.#truncated !== undefined) raw.truncated = this.#truncated;
    else if (recorded.kind !== 'failed' && codings.length === 0) recorded.bytes = this.#bytes;
    return recorded;
  }
}
