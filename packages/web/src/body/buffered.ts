import type { Answer, Outcome, Redirect } from '@trawl/core';
import { Refusal } from '../net/transport.ts';
import type { Reply } from '../reply.ts';
import { decodeBody, tooLarge } from './codings.ts';
import { HeldBody } from './held.ts';
import type { BodyReader, Control } from './reader.ts';

/** Reading this much is cheaper than a new connection. */
const DRAIN_BYTES = 64 * 1024;
const DRAIN_MS = 100;
const FIRST_CHECK_BYTES = 64 * 1024;

/** For a body that nobody wants: a small, prompt one is drained to keep the connection, and any other is dropped. */
export function discarding(reply: Reply, control: Control): BodyReader {
  const outcome = reply.bare();
  let left = DRAIN_BYTES;
  if ((reply.facts.length ?? 0) > left) control.finish(outcome);
  else control.hurry(DRAIN_MS);
  return {
    data(chunk) {
      left -= chunk.length;
      if (left < 0) control.finish(outcome);
      return true;
    },
    end: () => control.finish(outcome),
    fallback: () => outcome,
  };
}

/** Holds a whole body, within `maxBytes` and the shared budget. */
export class Whole {
  readonly #held = new HeldBody();
  readonly #reply: Reply;
  readonly #control: Control;
  readonly #limit: number;
  readonly #wireLimit: number;
  #nextCheck = FIRST_CHECK_BYTES;
  #released = false;

  constructor(reply: Reply, control: Control) {
    this.#reply = reply;
    this.#control = control;
    this.#limit = reply.reading.settings.maxBytes;
    // Compression makes a body that does not compress a little longer.
    this.#wireLimit = reply.facts.codings.length === 0 ? this.#limit : this.#limit * 1.01 + 1024;
  }

  /** Refuses a body that is declared too large before any of it is read. */
  checkLength(): void {
    if ((this.#reply.facts.length ?? 0) > this.#wireLimit) throw tooLarge(this.#limit);
  }

  add(chunk: Buffer): boolean {
    if (this.#released) return true;
    const held = this.#held;
    const { facts, reading } = this.#reply;
    held.add(chunk);
    const hasRoom = reading.budget.take(held, chunk.length, () => this.#control.resume());
    if (held.size > this.#wireLimit) throw tooLarge(this.#limit);
    if (held.size >= this.#nextCheck && facts.codings.length > 0 && facts.length === undefined) {
      // An endless compressed body passes the limit long before its wire bytes do.
      this.#nextCheck = held.size * 4;
      decodeBody(held.bytes, facts.codings, this.#limit, true);
    }
    if (hasRoom || held.size === facts.length) return true;
    this.#control.stopClock();
    return false;
  }

  body(): Buffer {
    const { codings, length } = this.#reply.facts;
    try {
      return decodeBody(this.#held.bytes, codings, this.#limit);
    } catch (error) {
      // Without a length, a compressed stream that stops short is the only sign of a broken connection.
      const stopsShort = error instanceof Refusal && error.message === 'unexpected end of file';
      throw stopsShort && length === undefined ? new Refusal('truncated', error) : error;
    }
  }

  release(): void {
    if (!this.#released) this.#reply.reading.budget.release(this.#held);
    this.#released = true;
  }
}

/** The outcome with its body kept. */
export function captured(outcome: Answer | Redirect, reply: Reply, body: Buffer): Outcome {
  return { ...outcome, bytes: body.length, raw: reply.raw(body, []) };
}

/** For a body that is only kept. Whatever goes wrong with it costs the capture and leaves the outcome. */
export function capturing(reply: Reply, control: Control): BodyReader {
  const whole = new Whole(reply, control);
  return {
    data(chunk) {
      whole.checkLength();
      return whole.add(chunk);
    },
    end: () => control.finish(captured(reply.bare(), reply, whole.body())),
    fallback: () => reply.bare(),
    dispose: () => whole.release(),
  };
}
