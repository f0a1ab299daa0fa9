// AssemblyScript. What the tokenizer reports: a batch of events, and their pieces of the page, end to end.
// The pieces overwrite the part of the page that has been read, so they need no room of their own.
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

export function emit(kind: u32, id: u32, from: usize, length: usize): void {
  const event = events + eventCount * EVENT_BYTES;
  if (kind === TEXT && eventCount > 0 && load<u32>(event - EVENT_BYTES) === TEXT) {
    store<u32>(event - 4, load<u32>(event - 4) + length);
  } else {
    store<u32>(event, kind);
    store<u32>(event + 4, id);
    store<u32>(event + 8, length);
    eventCount++;
  }
  if (length === 0) return;
  // `memory.copy` is a call out of WebAssembly. Vectors write up to 15 bytes too many, so they need that much of a gap.
  if (from < outputEnd + 16) memory.copy(outputEnd, from, length);
  else for (let i: usize = 0; i < length; i += 16) v128.store(outputEnd + i, v128.load(from + i));
  outputEnd += length;
}
