import { codeOf } from '@trawl/core';

/** Windows and some network file systems cannot sync a folder. */
export function cannotSyncFolders(error: unknown): boolean {
  return ['EPERM', 'EISDIR', 'EINVAL', 'ENOTSUP'].includes(codeOf(error) ?? '');
}
