import { readdirSync } from 'node:fs';
import { join } from 'node:path';

/** The paths of the .html and .html.gz files in a folder and below it. */
export function savedPagesIn(folder) {
  const files = readdirSync(folder, { recursive: true }).filter((file) => /\.html(\.gz)?$/.test(file));
  return files.sort().map((file) => join(folder, file));
}
