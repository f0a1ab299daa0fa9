import { mkdtempSync } from 'node:fs';
import { readdir, readlink, rm, rmdir } from 'node:fs/promises';
import { hostname, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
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
export async function removeProfile(path: string): Promise<void> {
  await removeSocketFolder(path).catch(() => {});
  await rm(path, { recursive: true, force: true, maxRetries: 3 }).catch(() => {});
}

/** Chromium keeps its socket in a temporary folder of its own, which it leaves behind when it is killed. */
async function removeSocketFolder(profile: string): Promise<void> {
  const folder = dirname(await readlink(join(profile, 'SingletonSocket')));
  if (dirname(folder) !== tmpdir()) return;
  for (const name of ['SingletonSocket', 'SingletonCookie']) await rm(join(folder, name), { force: true });
  await rmdir(folder);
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
