import type { IncomingMessage } from 'node:http';
import { codeOf, type Log, messageOf } from '@trawl/core';
import { Pushgateway, type Registry } from 'prom-client';

const TIMEOUT_MS = 5000;

const FAULTS: Record<string, string> = {
  ABORT_ERR: `no answer in ${TIMEOUT_MS / 1000} s`,
  EAI_AGAIN: 'its name did not resolve',
  ECONNREFUSED: 'connection refused',
  ECONNRESET: 'connection reset',
  ENOTFOUND: 'its name did not resolve',
};

/** Pushes to the group `job="trawl",crawl=LABEL`, by POST, which leaves alone the metrics that it does not name. */
export async function push(url: string, label: string, figures: Registry, log: Log): Promise<void> {
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const gateway = new Pushgateway(url.replace(/\/+$/, ''), { signal, agent: false }, figures);
    // In base64, since a label may hold a slash; a lone `=` stands for an empty one.
    const groupings = { 'crawl@base64': Buffer.from(label).toString('base64url') || '=' };
    // prom-client never settles if the connection breaks in the middle of the answer.
    const timedOut = new Promise<never>((_, reject) => {
      signal.onabort = (): void => reject(new Error(FAULTS.ABORT_ERR));
    });
    const { resp } = await Promise.race([gateway.pushAdd({ jobName: 'trawl', groupings }), timedOut]);
    const { statusCode = 0 } = resp as IncomingMessage;
    if (statusCode >= 300) throw new Error(`it redirects, with status ${statusCode}`);
  } catch (error) {
    const fault = FAULTS[codeOf(error) ?? ''] ?? messageOf(error).replace(/\s+/g, ' ').trim().slice(0, 200);
    const { host } = new URL(url);
    log(
      'warn',
      `Cannot push the final figures to the Pushgateway at ${host} (${fault}). The crawl's results are unharmed.`,
    );
  }
}
