import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Blocklist, cannotWrite } from '@trawl/core';

/** An empty file for each pattern, so that processes need no lock. */
export function folderBlocklist(folder: string): Blocklist {
  const pathOf = (pattern: string): string => join(folder, encodeURIComponent(pattern).replace('*', '%2A'));

  async function change(patterns: string[], step: (path: string) => void): Promise<void> {
    try {
      mkdirSync(folder, { recursive: true });
      for (const pattern of patterns) step(pathOf(pattern));
    } catch (error) {
      throw cannotWrite(folder, error);
    }
  }

  return {
    async read(): Promise<ReadonlySet<string>> {
      const names = existsSync(folder) ? readdirSync(folder) : [];
      return new Set(names.filter((name) => !name.startsWith('.')).map(decodeURIComponent));
    },
    add: (patterns) => change(patterns, (path) => writeFileSync(path, '', { flush: true })),
    remove: (patterns) => change(patterns, (path) => rmSync(path, { force: true })),
  };
}
