import type { LRUCache } from 'lru-cache';
import { lruCache } from './libraries.ts';

export type Cache<Value extends object | boolean> = LRUCache<string, Value>;

/** Callers make a cache when they first need it, so that a crawl that needs none does not load the library. */
export function createCache<Value extends object | boolean>(max: number): Cache<Value> {
  return new (lruCache().LRUCache)<string, Value>({ max });
}

/** For long-lived keys: a string sliced from a page keeps the whole page alive, and its copy does not. */
export function copyOf(text: string): string {
  return Buffer.from(text).toString();
}
