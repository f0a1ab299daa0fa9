import { subscribe } from 'node:diagnostics_channel';
import { createRequire } from 'node:module';
import { performance } from 'node:perf_hooks';
import { setFlagsFromString } from 'node:v8';
import { codeOf } from '@trawl/core';
import { THREAD_STARTS } from '@trawl/threads/protocol';

// TypeScript has this only in its library for browsers.
declare const WebAssembly: { Module: new (bytes: Uint8Array) => object };

const SMALL_PROCESS_KB = 300 * 1024;
/** The share of the time for which the event loop is at work. */
const BUSY_UTILIZATION = 0.4;
const CHECK_MS = 1000;

/** Kept alive, since V8 shares compiled code between modules of the same bytes only while one of them lives. */
let httpParser: object | undefined;

/** A reader that has had enough, such as `head`, is no fault, and a closed terminal must not cost the crawl. */
export function tolerateClosedOutput(): void {
  process.stderr.on('error', () => {});
  process.stdout.on('error', (error) => {
    if (codeOf(error) !== 'EPIPE') process.exitCode = 1;
  });
}

/** For a process that is about to crawl. Not sooner, because Node's modules load more slowly once a flag has changed. */
export function tuneForCrawling(): void {
  if (httpParser !== undefined) return;
  httpParser = compileHttpParser();
  // Links wait to be settled, so V8 would take them for lasting objects and put each straight into the old heap.
  setFlagsFromString('--no-allocation-site-pretenuring');
  limitHeapGrowth();
  // The store's thread serves a crawl of links alone, which those flags slow by a tenth.
  subscribe(THREAD_STARTS, (role) => role !== 'store' && tuneForThreads());
}

/** An export makes garbage fast and keeps little, so V8 would otherwise let the heap grow to several times what is live. */
export function tuneForExporting(): void {
  setFlagsFromString('--heap-growing-percent=30');
}

/** Each thread optimises the same code for itself, and these halve the compiler's time in a `--markdown` crawl. */
function tuneForThreads(): void {
  setFlagsFromString('--max-inlined-bytecode-size-cumulative=200');
  setFlagsFromString('--no-turbo-loop-peeling');
  setFlagsFromString('--no-parallel-scavenge');
  // Later versions lack this flag, and would complain of it.
  if (process.versions.node.startsWith('20.')) setFlagsFromString('--interrupt-budget=250000');
}

/**
 * undici's parser is one huge function, which V8 would optimise after the first response, for 150 ms and 45 MB and to
 * no gain. It is compiled here without that, and all other WebAssembly is still optimised once it is hot.
 */
function compileHttpParser(): object {
  const require = createRequire(import.meta.url);
  // It loads Node's HTTP and TLS modules, whose code cache is refused once a flag has changed.
  require('undici/lib/dispatcher/client.js');
  const bytes: Uint8Array = require('undici/lib/llhttp/llhttp_simd-wasm.js');
  setFlagsFromString('--no-wasm-tier-up');
  setFlagsFromString('--no-wasm-dynamic-tiering');
  const parser = new WebAssembly.Module(bytes);
  setFlagsFromString('--wasm-dynamic-tiering');
  return parser;
}

/**
 * V8 otherwise lets the heap grow to four times what is live: 190 MB on 2,000 hosts, against 120. But dead response
 * bodies count as growth, so at 30% a fast crawl has a full collection every few hundred pages, for a seventh of its
 * CPU. A busy process therefore gets 120%, which takes 10 MB more, unless it has ever been large.
 */
function limitHeapGrowth(): void {
  setFlagsFromString('--heap-growing-percent=30');
  let before = performance.eventLoopUtilization();
  setInterval(() => {
    const isBusy = performance.eventLoopUtilization(before).utilization > BUSY_UTILIZATION;
    const isSmall = process.resourceUsage().maxRSS < SMALL_PROCESS_KB;
    setFlagsFromString(`--heap-growing-percent=${isBusy && isSmall ? 120 : 30}`);
    before = performance.eventLoopUtilization();
  }, CHECK_MS).unref();
}
