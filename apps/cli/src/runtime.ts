import { codeOf } from '@trawl/core';

export function tuneRuntime(): void {
  // A reader that has had enough, such as `head`, is no fault, and a closed terminal must not cost the crawl.
  for (const stream of [process.stdout, process.stderr]) {
    stream.on('error', (error) => {
      if (stream === process.stdout && codeOf(error) !== 'EPIPE') process.exitCode = 1;
    });
  }
}
