import { join } from 'node:path';
import type { Handler } from '@trawl/content';
import { type AllSettings, agentToken, type Log, type Plan, type Processor, type Sink } from '@trawl/core';
import { readResponse } from '@trawl/web';

export interface NamedHandler {
  handler: Handler;
  id: string;
}

export async function handlerAt(path: string | null): Promise<NamedHandler | undefined> {
  return path === null ? undefined : (await import('@trawl/content')).loadHandler(path);
}

export interface ProcessingOptions {
  settings: AllSettings;
  workerId: string;
  handler: NamedHandler | undefined;
  log: Log;
}

/** One worker's means of processing pages and storing their content, which all its crawls share. */
export interface Processing {
  /** `plan` gives the crawl's plan as it is now, since `--max-bytes` and `--user-agent` may change between runs. */
  open(crawl: string, plan: () => Plan): Promise<{ processor: Processor; sink: Sink }>;
  close(): Promise<void>;
}

export function createProcessing({ settings, workerId, handler: named }: ProcessingOptions): Processing {
  return {
    async open(crawl, plan) {
      const { extract, markdown, warc, userAgent } = plan().settings;
      const handler = plan().handler === undefined ? undefined : named?.handler;
      const folder = join(settings.dir, crawl);
      const keep =
        extract.length > 0 || markdown || warc || handler !== undefined
          ? await (await import('@trawl/content')).createKeep({
              extract,
              markdown,
              warc,
              handler,
              userAgent,
              crawl,
              workerId,
              folder,
            })
          : undefined;
      const processor: Processor = {
        async process({ raw, url, depth, fetchedAt }) {
          const { maxBytes, assets, userAgent } = plan().settings;
          const read = readResponse(raw, { maxBytes, assets, agent: agentToken(userAgent) });
          if (read.kind === 'failed') return raw.isPage ? read : { kind: 'processed' };
          const { body, page } = read;
          const capture = keep && { ...raw, body, html: read.html() };
          const kept =
            capture &&
            (await keep?.keep({ url, finalUrl: raw.url, depth, fetchedAt, status: raw.status, capture, page }));
          await keep?.flush();
          return { kind: 'processed', bytes: body.length, page, ...kept };
        },
        abandon(): void {},
        close: async () => keep?.close(),
      };
      return { processor, sink: { store: async (_, { markdown }) => ({ markdown }), close: async () => {} } };
    },
    close: async () => {},
  };
}
