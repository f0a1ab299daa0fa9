// The entry point of every thread. Each role loads only its own code.
import { workerData } from 'node:worker_threads';
import type { ThreadData } from '@trawl/threads/protocol';

const { role } = workerData as ThreadData;
if (role === 'disk') {
  (await import('@trawl/storage/disk-thread')).serveDisk();
} else if (role === 'store') {
  (await import('@trawl/embedded')).serveStore();
} else {
  const { readResponse } = await import('@trawl/web');
  if (role === 'pages') (await import('@trawl/documents/page-thread')).servePages(readResponse);
  else (await import('@trawl/documents/handler-thread')).serveHandler(readResponse);
}
