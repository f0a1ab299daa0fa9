// AssemblyScript. A table of the tag and attribute names that mean something, which the caller fills.
// A name is known by its 64-bit hash alone: a page that forged one would gain a tag that it could simply write.
import { EQUALS } from './bytes';

const SLOTS: u32 = 1024;
const MULTIPLIER: u64 = ((<u64>0x9e3779b9) << 32) | 0x7f4a7c15;

/** An empty slot stands for every name that is not in the table. */
@unmanaged
class Name {
  hash: u64;
  /** The attributes to report of this tag, as a set of their `bit`s. */
  attributes: u64;
  /** This name's place in sets of attributes, and in the set of open text elements. */
  bit: u64;
  /** The caller's number for it, from 1. */
  id: u32;
  traits: u32;
}

const table = memory.data(SLOTS * 32, 8);

/** The hash of the name that `readName` last read. */
export let nameHash: u64 = 0;

/** Reads a name, whose first byte may be anything, and returns its end. It takes eight bytes at a time. */
export function readName(from: usize, end: usize, isAttribute: bool): usize {
  let hash: u64 = 0;
  let at = from;
  let lanes = 0xfe;
  let length: u32;
  do {
    const bytes = v128.load64_zero(at);
    const ends = inline.always(nameEnds(bytes, isAttribute)) & lanes;
    length = min(<u32>ctz(ends | 0x100), <u32>(end - at));
    // In two steps, since a shift by 64 is a shift by 0.
    const mask = (((<u64>1) << (length * 4)) << (length * 4)) - 1;
    hash = (rotl(hash, 29) ^ (inline.always(lowerCaseWord(bytes)) & mask)) * MULTIPLIER + length;
    at += length;
    lanes = 0xff;
  } while (length === 8);
  nameHash = hash;
  return at;
}

/** A bit for each byte that ends a name: white space, `>`, `/` and, for an attribute, `=`. */
function nameEnds(bytes: v128, isAttribute: bool): i32 {
  // All but `=` differ in their low four bits, which pick the one to compare with.
  const byLowBits = i8x16(0x20, 0, 0, 0, 0, 0, 0, 0, 0, 0x09, 0x0a, 0, 0x0c, 0x0d, 0x3e, 0x2f);
  const ends = i8x16.eq(i8x16.swizzle(byLowBits, v128.and(bytes, i8x16.splat(0x0f))), bytes);
  return i8x16.bitmask(isAttribute ? v128.or(ends, i8x16.eq(bytes, i8x16.splat(<i8>EQUALS))) : ends);
}

function lowerCaseWord(bytes: v128): u64 {
  const isUpper = i8x16.lt_u(i8x16.sub(bytes, i8x16.splat(0x41)), i8x16.splat(26));
  return i64x2.extract_lane(v128.or(bytes, v128.and(isUpper, i8x16.splat(0x20))), 0);
}

/** As `readName` gives it, for a name of under eight bytes in lower case. */
export function shortNameHash(from: usize, length: u32): u64 {
  return (load<u64>(from) & (((<u64>1) << (length * 8)) - 1)) * MULTIPLIER + length;
}

export function lookUp(hash: u64): Name {
  let slot = <u32>(hash >> 54);
  let name: Name;
  do {
    name = changetype<Name>(table + (slot++ % SLOTS) * 32);
  } while (name.id !== 0 && name.hash !== hash);
  return name;
}

export function define(from: usize, end: usize, id: u32, traits: u32, bit: u64, attributes: u64): void {
  readName(from, end, false);
  const name = lookUp(nameHash);
  name.hash = nameHash;
  name.id = id;
  name.traits = traits;
  name.bit = bit;
  name.attributes = attributes;
}
