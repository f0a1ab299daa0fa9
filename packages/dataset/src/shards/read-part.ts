import { type BlobStore, type Part, type StoredCrawl, UsageError } from '@trawl/core';
import { knowsCrawl, readManifest } from '../manifest.ts';
import { MissingPartError, readPart } from '../tables.ts';

/** A part is not lost just because the command was given no output, or another one. */
export async function readShardPart(
  { name, id }: StoredCrawl,
  output: BlobStore | undefined,
  part: Part,
): Promise<Buffer> {
  const elsewhere = (): UsageError =>
    new UsageError(
      `Workers wrote the lines of "${name}" to its output. Give this command the --output that they had.`,
      { field: 'output' },
    );
  if (output === undefined) throw elsewhere();
  return readPart(output, part).catch(async (error: unknown) => {
    throw error instanceof MissingPartError && !knowsCrawl(await readManifest(output), id) ? elsewhere() : error;
  });
}
