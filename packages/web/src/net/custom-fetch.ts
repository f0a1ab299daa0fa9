import type { Transport } from './transport.ts';

export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

/** A caller's WHATWG-style `fetch` in place of the network. It may throw, or ignore the signal. */
export function fetchTransport(fetch: Fetch): Transport {
  return {
    send({ url, method, body, headers: sent }, receiver) {
      const controller = new AbortController();
      let reader: ReadableStreamDefaultReader<Uint8Array> | undefined;
      let wake: (() => void) | undefined;
      let ended = false;
      const cancel = (): void => void reader?.cancel().catch(() => {});

      const run = async (): Promise<void> => {
        const headers: Record<string, string> = {};
        for (let i = 0; i < sent.length; i += 2) {
          const name = (sent[i] ?? '').toLowerCase();
          headers[name] = (Object.hasOwn(headers, name) ? `${headers[name]}, ` : '') + sent[i + 1];
        }
        const response = await fetch(url, { redirect: 'manual', method, headers, body, signal: controller.signal });
        reader = response.body?.getReader();
        if (controller.signal.aborted) return cancel();
        const { status, statusText } = response;
        receiver.head({ status, statusText, headers: [...response.headers].flat(), fromFetch: true });
        for (let reads = 1; reader !== undefined && !controller.signal.aborted; reads++) {
          const { done, value } = await reader.read();
          if (done) break;
          if (!receiver.data(Buffer.from(value))) await new Promise<void>((resolve) => (wake = resolve));
          // A stream that is always ready would keep the deadline's timer from running.
          if (reads % 256 === 0) await new Promise(setImmediate);
        }
        ended = true;
        receiver.end();
      };
      run().catch((error: unknown) => receiver.fail(error));

      return {
        resume: () => queueMicrotask(() => wake?.()),
        abort() {
          if (ended) return;
          controller.abort();
          cancel();
          wake?.();
        },
      };
    },
  };
}
