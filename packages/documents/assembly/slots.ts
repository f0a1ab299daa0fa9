// AssemblyScript. Tables of the pieces that a page has shown so far. A piece takes the place of any other with its hash.
import { SLOTS } from './protocol';

const MULTIPLIER: u64 = ((<u64>0x9e3779b9) << 32) | 0x7f4a7c15;

@unmanaged
export class Slot {
  /** It is 0 in a slot that is empty. */
  start: usize;
  length: usize;
  index: u32;
  /** For a name, what it means to the lexer. */
  meaning: i32;
}

const SLOT_BYTES = 16;
export const names = memory.data(SLOTS * SLOT_BYTES, 16);
export const classes = memory.data(SLOTS * SLOT_BYTES, 16);

/** Whether `slotOf` last had to fill the slot. */
export let isNew = false;

export function clearSlots(): void {
  memory.fill(names, 0, SLOTS * SLOT_BYTES);
  memory.fill(classes, 0, SLOTS * SLOT_BYTES);
}

/** Eight bytes, or the `left` that remain. */
function wordAt(at: usize, left: usize): u64 {
  return load<u64>(at) & select<u64>(-1, ((<u64>1) << (left * 8)) - 1, left >= 8);
}

export function slotOf(table: usize, start: usize, length: usize): Slot {
  let hash: u64 = length;
  for (let i: usize = 0; i < length; i += 8) hash = (rotl(hash, 29) ^ wordAt(start + i, length - i)) * MULTIPLIER;
  const index = <u32>(hash >> 48) % SLOTS;
  const slot = changetype<Slot>(table + index * SLOT_BYTES);
  let isSame = slot.start !== 0 && slot.length === length;
  for (let i: usize = 0; isSame && i < length; i += 8) {
    isSame = wordAt(start + i, length - i) === wordAt(slot.start + i, length - i);
  }
  isNew = !isSame;
  if (isNew) {
    slot.start = start;
    slot.length = length;
    slot.index = index;
  }
  return slot;
}
