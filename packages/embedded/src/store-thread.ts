import {
  type Exchange,
  type ExchangeReply,
  type Refused,
  StoreFullError,
  TrawlError,
  type UnpackedBatch,
} from '@trawl/core';
import { serve } from '@trawl/threads/protocol';
import { Database } from './database.ts';
import { commitExchanges } from './exchange.ts';

export type StoreRequest =
  | { kind: 'open'; folder: string; meta: string | undefined }
  | { kind: 'exchange'; exchanges: Exchange[]; batch: UnpackedBatch }
  | { kind: 'close' };

/** A fault is a value here, since an error would lose its class on the way. */
export type StoreReply = ExchangeReply | Refused | { fault: string; isFull: boolean } | undefined;

/** Makes this thread one that commits a crawl's exchanges. To LMDB it is like any other process that has the file open. */
export function serveStore(): void {
  let db: Database | undefined;
  serve(async (request: StoreRequest): Promise<StoreReply> => {
    if (request.kind === 'exchange') return exchange(db as Database, request.exchanges, request.batch);
    if (request.kind === 'close') await db?.close();
    else {
      db = await Database.openExisting(request.folder);
      if (db === undefined || db.get('meta') !== request.meta) throw new Error('the crawl has been replaced');
    }
    return undefined;
  });
}

async function exchange(db: Database, exchanges: Exchange[], batch: UnpackedBatch): Promise<StoreReply> {
  try {
    return await commitExchanges(db, exchanges, batch);
  } catch (error) {
    if (!(error instanceof TrawlError)) throw error;
    return { fault: error.message, isFull: error instanceof StoreFullError };
  }
}
