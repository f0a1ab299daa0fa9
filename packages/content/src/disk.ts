import { open } from 'node:fs/promises';
import { codeOf } from '@trawl/core';

/** Windows and some network file systems cannot sync a folder. */
const UNSUPPORTED = new Set(['EPERM', 'EISDIR', 'EINVAL', 'ENOTSUP']);

/** A new file survives a power cut only once its folder is synced too. */
export async function syncFolder(path: string): Promise<void> {
  try {
    const folder = await open(path, 'r');
    await folder.sync().finally(() => folder.close());
  } catch (error) {
    if (!UNSUPPORTED.has(codeOf(error) ?? '')) throw error;
  }
}

/** Text as part of a file name that means the same on every file system. It may be empty. */
export function slug(text: string, maxLength: number): string {
  return text
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .slice(0, maxLength)
    .replace(/^-|-$/g, '');
}
