import { setFlagsFromString } from 'node:v8';
import { codeOf } from '@trawl/core';

/** A reader that has had enough, such as `head`, is no fault, and a closed terminal must not cost the crawl. */
export function tolerateClosedOutput(): void {
  process.stderr.on('error', () => {});
  process.stdout.on('error', (error) => {
    if (codeOf(error) !== 'EPIPE') process.exitCode = 1;
  });
}

/** For a process that is about to crawl. Not sooner, because Node's modules load more slowly once a flag has changed. */
export function tuneForCrawling(): void {
  // V8 otherwise lets the heap grow to four times what is live: 190 MB on 2,000 hosts, against 120.
  setFlagsFromString('--heap-growing-percent=30');
}
