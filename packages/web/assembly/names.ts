// AssemblyScript. A table of the tag and attribute names that mean something, which the caller fills.
// A name is known by its 64-bit FNV-1a hash alone: a page that forged one would gain a tag that it could simply write.
import { byteAt, EQUALS, endsName, lowerCase } from './bytes';

const SLOTS: u32 = 1024;
const FNV_BASIS: u64 = ((<u64>0xcbf29ce4) << 32) | 0x84222325;
const FNV_PRIME: u64 = 0x100000001b3;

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

/** Reads a name, whose first byte may be anything, and returns its end. */
export function readName(from: usize, end: usize, isAttribute: bool): usize {
  let hash = FNV_BASIS;
  let at = from;
  let byte = byteAt(at);
  do {
    hash = (hash ^ lowerCase(byte)) * FNV_PRIME;
    byte = byteAt(++at);
  } while (at < end && !endsName(byte) && !(isAttribute && byte === EQUALS));
  nameHash = hash;
  return at;
}

export function lookUp(hash: u64): Name {
  let slot = <u32>(hash ^ (hash >> 32));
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
