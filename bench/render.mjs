// Measures --render: node bench/render.mjs cpu|memory|complete [PAGES]. It reads /proc, so it needs Linux.
import { execFileSync } from 'node:child_process';
import { copyFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { installed, serveDocsify, serveReactApp } from './render/sites.mjs';
import { median, start, TRAWL, withFolder, withRedis } from './rig.mjs';

const SAMPLE_MS = 100;
const BROWSER =
  process.env.CHROME_PATH ??
  execFileSync('sh', ['-c', 'command -v chromium-headless-shell || command -v chromium'], { encoding: 'utf8' }).trim();

const trawl = (site, ...more) => [
  ...TRAWL,
  ...['crawl', site.url, '-q', '--name', `site-${new URL(site.url).port}`, '--dir', '.', '--rate', 'unlimited'],
  ...['--render', 'auto', '--browser', BROWSER, ...more],
];

function crawlee(site) {
  const script = `${installed('@crawlee/playwright@3', 'playwright@1')}/crawlee.mjs`;
  copyFileSync(new URL('render/crawlee.mjs', import.meta.url), script);
  return [process.execPath, script, site.url, BROWSER];
}

/** A process and all below it, each with its CPU time and private memory. */
function treeOf(root) {
  const all = readdirSync('/proc').flatMap((pid) => {
    try {
      const fields = readFileSync(`/proc/${Number(pid)}/stat`, 'latin1')
        .split(') ')
        .at(-1)
        .split(' ');
      return [{ pid: Number(pid), parent: Number(fields[1]), cpuMs: (Number(fields[11]) + Number(fields[12])) * 10 }];
    } catch {
      return []; // It is no process, or has just ended.
    }
  });
  const from = (one) => [one, ...all.filter(({ parent }) => parent === one.pid).flatMap(from)];
  return all.filter(({ pid }) => pid === root).flatMap(from);
}

function megabytesOf({ pid }) {
  try {
    return Number(/RssAnon:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'latin1'))?.[1] ?? 0) / 1000;
  } catch {
    return 0;
  }
}

/** The run counts only if the server was asked for every article. */
function measure(site, command) {
  return withFolder(async (folder) => {
    site.read.clear();
    const cpuMs = new Map();
    const memory = [];
    const run = start(command, folder);
    const sampler = setInterval(() => {
      const tree = treeOf(run.child.pid);
      for (const one of tree) cpuMs.set(one.pid, one.cpuMs);
      memory.push({ pages: site.read.size, megabytes: tree.reduce((sum, one) => sum + megabytesOf(one), 0) });
    }, SAMPLE_MS);
    const { code, stderr, seconds } = await run.done.finally(() => clearInterval(sampler));
    if (code !== 0 || site.read.size !== site.pages) {
      throw new Error(`${command.join(' ')} exited ${code} after ${site.read.size} of ${site.pages} pages.\n${stderr}`);
    }
    return { cpuMs: [...cpuMs.values()].reduce((sum, ms) => sum + ms, 0) / site.pages, seconds, memory };
  });
}

async function using(serving, use) {
  const site = await serving;
  try {
    await use(site);
  } finally {
    site.close();
  }
}

/** Kills the crawl half way, runs it again, and checks that each article has one line and its Markdown. */
function crawlThroughKill(label, site, storeFlags) {
  return withFolder(async (folder) => {
    const command = trawl(site, '--markdown', ...storeFlags);
    const first = start(command, folder);
    while (site.read.size < site.pages / 2 && first.child.exitCode === null) await delay(20);
    first.child.kill('SIGKILL');
    await first.done;
    const { stderr } = await start(command, folder).done;
    const read = (file) => readFileSync(join(folder, command[command.indexOf('--name') + 1], file), 'utf8');
    const lines = read('pages.jsonl')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    const whole = lines.filter(({ url, markdown }) => {
      const id = /article\D+(\d+)$/.exec(url)?.[1] ?? 0;
      return markdown !== undefined && read(markdown).includes(`Paragraph 11 of article ${id}.`);
    });
    console.log(`${label}: ${lines.length} lines, and the Markdown of ${whole.length} of ${site.pages} pages`);
    if (lines.length !== site.pages || whole.length !== site.pages) throw new Error(`Pages differ.\n${stderr}`);
  });
}

const MODES = {
  cpu: (pages = 200) =>
    using(serveReactApp(pages), async (site) => {
      const results = { trawl: await measure(site, trawl(site)), Crawlee: await measure(site, crawlee(site)) };
      for (const [name, { cpuMs, seconds }] of Object.entries(results)) {
        console.log(`${name}: ${cpuMs.toFixed(0)} ms of CPU a page, ${(pages / seconds).toFixed(1)} pages a second`);
      }
      console.log(`ratio: ${(results.trawl.cpuMs / results.Crawlee.cpuMs).toFixed(2)}`);
    }),
  memory: (pages = 2000) =>
    using(serveReactApp(pages), async (site) => {
      const { memory, cpuMs } = await measure(site, trawl(site));
      for (let part = 1; part <= 5; part++) {
        const samples = memory.filter((sample) => Math.ceil((5 * sample.pages) / pages) === part);
        const sizes = samples.map(({ megabytes }) => Math.round(megabytes));
        console.log(`up to page ${(part * pages) / 5}: median ${median(sizes)} MB, peak ${Math.max(...sizes)} MB`);
      }
      console.log(`${cpuMs.toFixed(0)} ms of CPU a page`);
    }),
  complete: (pages = 200) =>
    withRedis(async (redis) => {
      for (const [store, flags] of Object.entries({ embedded: [], Redis: redis.flags })) {
        await using(serveReactApp(pages), (site) => crawlThroughKill(`React, ${store}`, site, flags));
        await using(serveDocsify(Math.min(pages, 20)), (site) => crawlThroughKill(`docsify, ${store}`, site, flags));
      }
    }),
};

const [mode, pages] = process.argv.slice(2);
if (!Object.hasOwn(MODES, mode) || !/^([1-9]\d*)?$/.test(pages ?? '')) {
  console.error('Usage: node bench/render.mjs cpu|memory|complete [PAGES]');
  process.exit(2);
}
await MODES[mode](pages === undefined ? undefined : Number(pages));
