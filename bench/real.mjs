// The `real` scenario: CPU a page on a folder of saved pages, with each kind of content, beside wget2.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fromDebian } from './peers.mjs';
import { crawl, inTurn, TRAWL, withFolder, withSite } from './rig.mjs';
import { atMost, pace } from './rows.mjs';

/** `maxTimesWget2` is the target for CPU a page. The fast modes fetch several copies, so that start-up weighs little. */
export const MODES = {
  links: { flags: [], copies: 3, maxTimesWget2: 1.1 },
  warc: { flags: ['--warc'], copies: 1, maxTimesWget2: 2.5 },
  extract: { flags: ['--extract', 'heading=h1'], copies: 1, maxTimesWget2: 4 },
  markdown: { flags: ['--markdown'], copies: 1, maxTimesWget2: 5 },
};

/** Saved pages link to the real web, so neither crawler may follow a link. */
const TRAWL_FLAGS = 'crawl --depth 0 --rate unlimited --host-concurrency 16 -q'.split(' ');
// wget2 reads links only when it recurses. It follows none: those on this host are not https, and it spans no hosts.
const WGET2_FLAGS = '-q -r -l 1 --https-only --no-robots --no-config -O /dev/null --max-threads 8'.split(' ');

function crawlCopies(site, copies, commandFor) {
  return withFolder((folder) => {
    const file = join(folder, 'seeds.txt');
    const seeds = Array.from({ length: copies }, (_, copy) => site.seeds.map((seed) => `${seed}?copy=${copy}`)).flat();
    writeFileSync(file, `${seeds.join('\n')}\n`);
    return crawl(site, commandFor(file), { expected: seeds.length });
  });
}

export function real({ rounds, pages, modes }) {
  const wget2 = fromDebian('wget2', '/usr/bin/wget2');
  return withSite({ saved: pages }, async (site) => {
    const contenders = {
      wget2: () => crawlCopies(site, MODES.links.copies, (file) => [wget2, ...WGET2_FLAGS, '-i', file]),
    };
    for (const mode of modes) {
      const { copies, flags } = MODES[mode];
      contenders[mode] = () =>
        crawlCopies(site, copies, (file) => [...TRAWL, ...TRAWL_FLAGS, ...flags, '--seeds', file]);
    }
    const runs = await inTurn(rounds, contenders);
    const cpuPerPage = (run) => run.cpuSeconds / run.pages;
    return [
      pace(`wget2, ${site.seeds.length} pages`, runs.wget2),
      ...modes.flatMap((mode) => {
        const run = runs[mode];
        const times = cpuPerPage(run) / cpuPerPage(runs.wget2);
        return [
          pace(`trawl, ${mode}, ${Math.round(run.megabytes)} MB`, run),
          atMost('  CPU a page', times, MODES[mode].maxTimesWget2, "times wget2's"),
        ];
      }),
    ];
  });
}
