import { randomBytes } from 'node:crypto';
import { mkdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { cannotWrite, codeOf, fileFault, type Log, UsageError } from '@trawl/core';
import type { Registry } from 'prom-client';

const HISTORY = /^# HELP (trawl_last_(?:run|success)_\w+) .*\n# TYPE \1 .*\n(?:\1\{.*\n)+/gm;

// In the same folder, so that the rename is atomic; not *.prom, so that node_exporter passes over it.
const draftOf = (path: string): string => `${path}.${randomBytes(4).toString('hex')}.tmp`;

export async function checkWritable(path: string): Promise<void> {
  const found = await stat(path).catch(() => undefined);
  // The rename would put a plain file in the place of a device such as /dev/null.
  if ((found && !found.isFile()) || /(^|\/)$/.test(path)) {
    throw new UsageError(`--metrics-file must name a plain file, such as trawl.prom, and "${path}" is not one.`);
  }
  const draft = draftOf(path);
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(draft, '', { flag: 'wx' });
    await rm(draft);
  } catch (error) {
    throw cannotWrite(path, error);
  }
}

/** Replaces the file in one step. The last run and last success are kept from it where `figures` has none. */
export async function writeMetricsFile(path: string, figures: Registry, log: Log): Promise<void> {
  const draft = draftOf(path);
  try {
    const kept = [...(await earlierText(path)).matchAll(HISTORY)]
      .filter(([, name = '']) => !figures.getSingleMetric(name))
      .map(([family]) => family);
    await writeFile(draft, [await figures.metrics(), ...kept].join('\n'), { flag: 'wx', flush: true });
    await rename(draft, path);
  } catch (error) {
    log('warn', `Cannot write the final figures to ${path} (${fileFault(error)}). The crawl's results are unharmed.`);
    await rm(draft, { force: true }).catch(() => undefined);
  }
}

async function earlierText(path: string): Promise<string> {
  try {
    return await readFile(path, 'utf8');
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return '';
    throw error;
  }
}
