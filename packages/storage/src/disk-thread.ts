import { closeSync, constants, fdatasyncSync, fsyncSync, mkdirSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { renameOver } from '@trawl/core';
import { noteGarbage } from '@trawl/threads/garbage';
import { serve } from '@trawl/threads/protocol';
import { cannotSyncFolders } from './folder-sync.ts';

export type DiskRequest =
  | { kind: 'replace'; path: string; draft: string; content: string | Uint8Array }
  | { kind: 'create' | 'append'; path: string; chunks: Uint8Array[] }
  | { kind: 'sync-folder'; path: string };

/** Makes this thread one that writes files. It holds one descriptor at a time. Its answer is false if a name is taken. */
export function serveDisk(): void {
  serve((request: DiskRequest): boolean => {
    const { path } = request;
    if (request.kind === 'create') return create(path, request.chunks);
    if (request.kind === 'replace') replace(path, request.draft, request.content);
    else if (request.kind === 'append') write(path, constants.O_WRONLY | constants.O_APPEND, request.chunks);
    else syncFolder(path);
    return true;
  });
}

function write(path: string, flags: string | number, chunks: (Uint8Array | string)[]): void {
  noteGarbage(chunks.reduce((sum, chunk) => sum + chunk.length, 0));
  const file = openSync(path, flags);
  try {
    for (const chunk of chunks) writeFileSync(file, chunk);
    fdatasyncSync(file);
  } catch (error) {
    // Without its code it is never tried again, which would write behind half a record.
    const { code, message } = error as NodeJS.ErrnoException;
    throw code === 'ENOMEM' || code === 'EAGAIN' ? new Error(message) : error;
  } finally {
    closeSync(file);
  }
}

function create(path: string, chunks: Uint8Array[]): boolean {
  mkdirSync(dirname(path), { recursive: true });
  try {
    write(path, 'wx', chunks);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false;
    throw error;
  }
}

function replace(path: string, draft: string, content: string | Uint8Array): void {
  mkdirSync(dirname(path), { recursive: true });
  mkdirSync(dirname(draft), { recursive: true });
  try {
    write(draft, 'wx', [content]);
    renameOver(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

function syncFolder(path: string): void {
  let folder: number | undefined;
  try {
    folder = openSync(path, 'r');
    fsyncSync(folder);
  } catch (error) {
    if (!cannotSyncFolders(error)) throw error;
  } finally {
    if (folder !== undefined) closeSync(folder);
  }
}
