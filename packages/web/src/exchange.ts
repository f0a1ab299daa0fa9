import type { Outcome, WebRequest } from '@trawl/core';
import { readerFor } from './body/choose.ts';
import type { BodyReader, Control } from './body/reader.ts';
import { type Flow, type Head, outcomeOfError, type Receiver, Refusal, type Transport } from './net/transport.ts';
import { type Reading, Reply } from './reply.ts';

/** A longer delay overflows Node's timers, which then fire at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** One request, from DNS to its outcome, under one deadline. Whatever happens, it calls `done` exactly once. */
export class Exchange implements Receiver, Control {
  readonly #request: WebRequest;
  readonly #reading: Reading;
  #done: ((outcome: Outcome) => void) | undefined;
  #flow: Flow | undefined;
  #reader: BodyReader | undefined;
  #status: number | undefined;
  #timer: NodeJS.Timeout | undefined;
  #deadline = 0;
  /** What was left when the clock was stopped. */
  #leftMs: number | undefined;

  constructor(request: WebRequest, reading: Reading, done: (outcome: Outcome) => void) {
    this.#request = request;
    this.#reading = reading;
    this.#done = done;
  }

  start(transport: Transport): void {
    const { url, allowPrivate } = this.#request;
    this.#allow(this.#reading.settings.timeoutMs);
    try {
      this.#flow = transport.send({ url, allowPrivate, headers: this.#reading.headers.for(this.#request) }, this);
    } catch (error) {
      this.fail(error);
    }
  }

  head(head: Head): void {
    if (this.#done === undefined) return;
    this.#status = head.status;
    try {
      this.#reader = readerFor(new Reply(head, this.#request, this.#reading), this);
    } catch (error) {
      this.fail(error);
    }
  }

  data(chunk: Buffer): boolean {
    try {
      return this.#reader?.data(chunk) ?? true;
    } catch (error) {
      this.fail(error);
      return true;
    }
  }

  end(): void {
    try {
      this.#reader?.end();
    } catch (error) {
      this.fail(error);
    }
  }

  fail(error: unknown): void {
    if (this.#done !== undefined) this.finish(this.#reader?.fallback?.() ?? outcomeOfError(error, this.#status));
  }

  finish(outcome: Outcome): void {
    const done = this.#done;
    if (done === undefined) return;
    this.#done = undefined;
    clearTimeout(this.#timer);
    this.#flow?.abort();
    this.#reader?.dispose?.();
    this.#reader = undefined;
    done(outcome);
  }

  resume(): void {
    if (this.#leftMs !== undefined) this.#allow(this.#leftMs);
    this.#flow?.resume();
  }

  hurry(ms: number): void {
    this.#allow(Math.min(ms, this.#deadline - performance.now()));
  }

  stopClock(): void {
    clearTimeout(this.#timer);
    this.#leftMs ??= this.#deadline - performance.now();
  }

  #allow(ms: number): void {
    if (this.#done === undefined) return;
    clearTimeout(this.#timer);
    this.#leftMs = undefined;
    this.#deadline = performance.now() + ms;
    this.#timer = setTimeout(expire, Math.max(1, Math.min(Math.ceil(ms), MAX_TIMER_MS)), this);
  }
}

function expire(exchange: Exchange): void {
  exchange.fail(new Refusal('timeout', 'no whole answer in time'));
}
