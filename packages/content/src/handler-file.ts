import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { fileFault, messageOf, printable, UsageError } from '@trawl/core';
import type { Handler } from './handler-api.ts';

/** Loads the module that `--handler` names. Workers that hold the same file get the same `id`. */
export async function loadHandler(path: string): Promise<{ handler: Handler; id: string }> {
  const source = await readFile(path).catch((error: unknown) => {
    throw refusal(`Cannot read the handler ${path} (${fileFault(error)}). Check the path after --handler.`);
  });
  const loaded: unknown = await import(pathToFileURL(resolve(path)).href).catch((error: unknown) => {
    throw refusal(`Cannot load the handler ${path} (${messageOf(error)}). Mend it, then run the command again.`);
  });
  // CommonJS that was compiled from a module has its default export one level further down.
  const handler = [defaultOf(loaded), defaultOf(defaultOf(loaded))].find((value) => typeof value === 'function');
  if (handler === undefined) {
    throw refusal(`The handler ${path} exports no function. Write it like "export default (page) => ({ ... })".`);
  }
  const digest = createHash('sha256').update(source).digest('hex');
  return { handler: handler as Handler, id: `${basename(path)}@${digest.slice(0, 12)}` };
}

function defaultOf(exported: unknown): unknown {
  return (exported as { default?: unknown } | undefined)?.default;
}

function refusal(message: string): UsageError {
  return new UsageError(printable(message));
}
