import { closeSync, openSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { devNull, networkInterfaces } from 'node:os';
import { codeOf } from '@trawl/core';

const SHORTAGE_CODES = new Set(['EMFILE', 'ENFILE', 'ENOMEM', 'ENOBUFS', 'EAI_MEMORY', 'ERR_MEMORY_ALLOCATION_FAILED']);
/** How `connect` says that no local port is free, on one system or another. */
const NO_PORT_CODES = new Set(['EADDRNOTAVAIL', 'EADDRINUSE', 'EAGAIN']);
const MAX_CAUSE_DEPTH = 5;

/** The error, or one of its causes, that says this machine ran out of descriptors, memory or ports. */
export function findShortage(error: unknown, depth = 0): Error | undefined {
  if (!(error instanceof Error) || depth > MAX_CAUSE_DEPTH) return undefined;
  if (isShortage(error)) return error;
  const causes: unknown[] = error instanceof AggregateError ? error.errors : [error.cause];
  return causes.map((cause) => findShortage(cause, depth + 1)).find((found) => found !== undefined);
}

function isShortage(error: Error): boolean {
  const code = codeOf(error) ?? '';
  if (SHORTAGE_CODES.has(code) || code.endsWith('_MALLOC_FAILURE')) return true;
  if (error instanceof RangeError) return error.message === 'Array buffer allocation failed';
  if (!NO_PORT_CODES.has(code)) return false;
  // A machine without IPv6 gives the same code for every IPv6 address, and waiting would not cure that.
  return !('address' in error && isIPv6(String(error.address))) || hasGlobalIPv6();
}

function hasGlobalIPv6(): boolean {
  try {
    return Object.values(networkInterfaces()).some((list) => list?.some(({ address }) => /^[23]...:/.test(address)));
  } catch {
    return false; // Some sandboxes forbid listing the interfaces.
  }
}

/**
 * Throws EMFILE or ENFILE unless `count` more descriptors can be opened. It is for callers that disguise a shortage:
 * getaddrinfo reports an unknown name, c-ares a refused connection, and `require` a missing module.
 */
export function requireSpareDescriptors(count: number): void {
  const opened: number[] = [];
  try {
    while (opened.length < count) opened.push(openSync(devNull, 'r'));
  } catch (error) {
    if (findShortage(error) !== undefined) throw error;
  } finally {
    for (const descriptor of opened) closeSync(descriptor);
  }
}
