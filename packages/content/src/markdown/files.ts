import { createHash, randomUUID } from 'node:crypto';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { authorityOf, cannotWrite, pathOf, type Url } from '@trawl/core';
import { slug, syncFolder } from '../disk.ts';

const WINDOWS_DEVICE = /^(con|prn|aux|nul|com\d|lpt\d)$/;

/** `markdown/example-com/docs-intro-<hash>.md`: the words are for people, and the hash keeps URLs apart. */
export function markdownPath(url: Url): string {
  const host = slug(authorityOf(url), 60) || 'host';
  const words = slug(pathOf(url).replace(/%[0-9a-f]{2}|\.html?$/gi, '-'), 80) || 'index';
  const hash = createHash('sha256').update(url).digest('hex').slice(0, 20);
  return `markdown/${WINDOWS_DEVICE.test(host) ? `${host}-host` : host}/${words}-${hash}.md`;
}

export class MarkdownFiles {
  readonly #folder: string;
  readonly #unsynced = new Set<string>();
  #syncing: Promise<void> = Promise.resolve();

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** Gives the file's path inside the crawl's folder. */
  async write(url: Url, markdown: string): Promise<string> {
    const relative = markdownPath(url);
    const path = join(this.#folder, relative);
    // After a lost lease, two workers may write one page at once.
    const draft = join(dirname(path), `.${randomUUID()}.tmp`);
    try {
      if (await mkdir(dirname(path), { recursive: true })) {
        this.#unsynced.add(this.#folder).add(join(this.#folder, 'markdown'));
      }
      await writeFile(draft, markdown, { flush: true });
      await rename(draft, path);
    } catch (error) {
      await rm(draft, { force: true }).catch(() => undefined);
      throw cannotWrite(path, error);
    }
    this.#unsynced.add(dirname(path));
    return relative;
  }

  flush(): Promise<void> {
    this.#syncing = this.#syncing.then(async () => {
      const folders = [...this.#unsynced];
      this.#unsynced.clear();
      await Promise.all(folders.map(syncFolder)).catch((error: unknown) => {
        throw cannotWrite(join(this.#folder, 'markdown'), error);
      });
    });
    return this.#syncing;
  }
}
