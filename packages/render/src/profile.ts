import { mkdtempSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import { cannotWrite } from '@trawl/core';

/** The prefix holds the host's name, since containers may share a temporary folder but not their process ids. */
const PREFIX = `trawl-browser-${encodeURIComponent(hostname())}-`;

/** A temporary folder for one browser, named after the process that owns it. */
export function makeProfile(): string {
  try {
    return mkdtempSync(join(tmpdir(), `${PREFIX}${process.pid}-`));
  } catch (error) {
    throw cannotWrite(tmpdir(), error);
  }
}

/** A temporary folder that stays behind is no reason to fail a crawl. */
export function removeProfile(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true, maxRetries: 3 }).catch(() => {});
}

/** Removes the profiles of workers that were killed. */
export async function removeStaleProfiles(): Promise<void> {
  const names = await readdir(tmpdir()).catch(() => []);
  for (const name of names.filter((name) => name.startsWith(PREFIX))) {
    const owner = /^(\d+)-\w+$/.exec(name.slice(PREFIX.length))?.[1];
    if (owner !== undefined && hasEnded(Number(owner))) await removeProfile(join(tmpdir(), name));
  }
}

function hasEnded(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}
