// AssemblyScript. What the tokenizer reports: a batch of events, and their pieces of the page, end to end.
// The pieces overwrite the part of the page that has been read, so they need no room of their own.
import { copyVectors } from './bytes';
import { EVENT_WORDS, TEXT } from './protocol';

const EVENT_BYTES = EVENT_WORDS * 4;
const BATCH = 2048;
/** One token's events: each of 64 attributes once, a text, a start and an end. */
const SPARE = 67;

export const events = memory.data((BATCH + SPARE) * EVENT_BYTES, 4);
export let eventCount = 0;
export let outputEnd: usize = 0;

/** Takes back the events after the first `count`, whose pieces start at `output`. */
export function rewind(count: i32, output: usize): void {
  eventCount = count;
  outputEnd = output;
}

export function batchIsFull(): bool {
  return eventCount >= BATCH;
}

/** An event as it lies in the batch. */
@unmanaged
export class Event {
  kind: u32;
  id: u32;
  length: u32;
}

export function eventAt(index: i32): Event {
  return changetype<Event>(events + index * EVENT_BYTES);
}

export function emit(kind: u32, id: u32, from: usize, length: usize): void {
  if (kind === TEXT && eventCount > 0 && eventAt(eventCount - 1).kind === TEXT) {
    eventAt(eventCount - 1).length += length;
  } else {
    const event = eventAt(eventCount++);
    event.kind = kind;
    event.id = id;
    event.length = length;
  }
  if (length === 0) return;
  // A piece of the page may lie too close for vectors.
  if (from - outputEnd < 16) memory.copy(outputEnd, from, length);
  else copyVectors(outputEnd, from, length);
  outputEnd += length;
}
