import { MessageChannel, type MessagePort } from 'node:worker_threads';

/** A smaller buffer may be a slice of Node's shared pool, and is not worth the call. */
const MIN_FREED_BYTES = 64 * 1024;

let closedPort: MessagePort | undefined;

/**
 * Frees a buffer's memory now, and empties every view of it. V8 counts dead buffers toward its next full collection,
 * and inflated pages brought one on every 50 pages. A transfer to a closed port is how Node 20 can drop one.
 */
export function free(buffer: Buffer): void {
  if (buffer.length < MIN_FREED_BYTES) return;
  if (closedPort === undefined) {
    closedPort = new MessageChannel().port1;
    closedPort.close();
  }
  closedPort.postMessage(undefined, [buffer.buffer as ArrayBuffer]);
}
