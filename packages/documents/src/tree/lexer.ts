// Loads the WebAssembly lexer, which is in assembly/.
import binary from '../../assembly/lexer.ts?wasm';

/** The exports of assembly/lexer.ts. */
interface Exports {
  memory: { buffer: ArrayBuffer; grow(pages: number): number };
  page: { value: number };
  tokens: { value: number };
  begin(length: number): void;
  readBatch(from: number): number;
  offset(): number;
  endOfRawText(): number;
}

// TypeScript has these only in its library for browsers.
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object) => { exports: Exports };
};

export interface Lexer extends Pick<Exports, 'readBatch' | 'offset' | 'endOfRawText'> {
  /** Those of the last batch, as assembly/protocol.ts lays them out. */
  tokens: Int32Array;
}

const WASM_PAGE_BYTES = 64 * 1024;
const PADDING_BYTES = 32;
/** WebAssembly's memory never shrinks, so a larger page gets an instance of its own. */
const MAX_RETAINED_BYTES = 8 * 1024 * 1024;

const compiled = new WebAssembly.Module(Buffer.from(binary, 'base64'));
const retained = new WebAssembly.Instance(compiled).exports;

/** It can be used until the next call. */
export function lexerFor(bytes: Uint8Array): Lexer {
  const wasm = bytes.length > MAX_RETAINED_BYTES ? new WebAssembly.Instance(compiled).exports : retained;
  const { memory, page, tokens, readBatch, offset, endOfRawText } = wasm;
  const size = bytes.length + PADDING_BYTES;
  const lacking = page.value + size - memory.buffer.byteLength;
  if (lacking > 0) memory.grow(Math.ceil(lacking / WASM_PAGE_BYTES));
  new Uint8Array(memory.buffer, page.value, size).fill(0, bytes.length).set(bytes);
  wasm.begin(bytes.length);
  return { readBatch, offset, endOfRawText, tokens: new Int32Array(memory.buffer, tokens.value) };
}
