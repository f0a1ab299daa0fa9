import { access, constants, mkdir, readFile, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { cannotWrite, codeOf, fileFault, type Log, UsageError, writeAtomically } from '@trawl/core';
import type { Registry } from 'prom-client';

const HISTORY = /^# HELP (trawl_last_(?:run|success)_\w+) .*\n# TYPE \1 .*\n(?:\1\{.*\n)+/gm;

export async function checkWritable(path: string): Promise<void> {
  const found = await stat(path).catch(() => undefined);
  // The rename would put a plain file in the place of a device such as /dev/null.
  if ((found && !found.isFile()) || /(^|\/)$/.test(path)) {
    throw new UsageError(`--metrics-file must name a plain file, such as trawl.prom, and "${path}" is not one.`);
  }
  try {
    await mkdir(dirname(path), { recursive: true });
    await access(dirname(path), constants.W_OK);
  } catch (error) {
    throw cannotWrite(path, error);
  }
}

/** Replaces the file in one step. The last run and last success are kept from it where `figures` has none. */
export async function writeMetricsFile(path: string, figures: Registry, log: Log): Promise<void> {
  try {
    const kept = [...(await earlierText(path)).matchAll(HISTORY)]
      .filter(([, name = '']) => !figures.getSingleMetric(name))
      .map(([family]) => family);
    // The temporary file's name does not end in .prom, so node_exporter passes over it.
    writeAtomically(path, [await figures.metrics(), ...kept].join('\n'), { flush: true });
  } catch (error) {
    log('warn', `Cannot write the final figures to ${path} (${fileFault(error)}). The crawl's results are unharmed.`);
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
