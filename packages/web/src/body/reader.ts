import type { Outcome } from '@trawl/core';

/** Makes an outcome of one kind of body. It throws a `Refusal` to fail the exchange. */
export interface BodyReader {
  /** False asks for a pause, until `Control.resume`. */
  data(chunk: Buffer): boolean;
  end(): void;
  /** The outcome that stands in place of `failure` if the rest never comes. */
  fallback?(failure: Outcome): Outcome | undefined;
  /** Called once, however the exchange ends. */
  dispose?(): void;
}

/** What a reader may do to its exchange. */
export interface Control {
  finish(outcome: Outcome): void;
  fail(error: unknown): void;
  resume(): void;
  /** Brings the deadline forward to this long from now. */
  hurry(ms: number): void;
  /**
   * Counts bytes against the memory budget. A promise means that reading must pause until it resolves. The deadline
   * pauses too, since waiting for memory is not the server's fault.
   */
  reserve(bytes: number): Promise<void> | undefined;
}
