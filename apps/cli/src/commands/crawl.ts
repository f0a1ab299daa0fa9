import { checkName, counted, UsageError } from '@trawl/core';
import { detachCrawl, type RunRequest, runCrawl } from '@trawl/service/run';
import { handlerAt } from '@trawl/service/worker';
import { readSeeds } from '../input/seeds.ts';
import type { Invocation } from '../invocation.ts';
import { monitored } from '../monitoring.ts';
import { tuneForCrawling } from '../runtime.ts';
import { interruptible } from '../signals.ts';
import { progressPrinter } from '../terminal/progress-line.ts';
import { commandFor, commandsOf, showEnding } from '../terminal/summary.ts';

export async function crawl(invocation: Invocation): Promise<number> {
  const { args, configSeeds, settings, log } = invocation;
  const urlOptions = { routes: settings.render !== 'off' };
  const seeds = await readSeeds(args.length > 0 ? args : configSeeds, settings.seeds, log, urlOptions);
  if (seeds.summary.count === 0) throw new UsageError('A crawl needs somewhere to start. Give a URL, or --seeds FILE.');
  const [first = ''] = seeds.summary.first;
  if (settings.scope === 'path' && /^https?:\/\/[^/]+\/[^/.?]+$/.test(first))
    log('warn', `The folder of ${first} is the whole site. For --scope path to keep below it, write ${first}/.`);
  return run(invocation, { seeds });
}

export const resume = (invocation: Invocation): Promise<number> => runStored(invocation, {});

export function refresh(invocation: Invocation): Promise<number> {
  return runStored({ ...invocation, settings: { ...invocation.settings, refresh: true } }, {});
}

/** Runs the crawl that the first argument names. */
export function runStored(invocation: Invocation, command: Pick<RunRequest, 'requeues'>): Promise<number> {
  const name = checkName(invocation.args[0] ?? '');
  return run({ ...invocation, settings: { ...invocation.settings, name } }, command);
}

async function run(invocation: Invocation, command: Pick<RunRequest, 'seeds' | 'requeues'>): Promise<number> {
  const { given, settings, terminal, log } = invocation;
  const handler = await handlerAt(settings.handler);
  const cookieFile =
    settings.cookies === null
      ? undefined
      : await (await import('../input/cookie-file.ts')).readCookieFile(settings.cookies);
  const request = { ...command, given, settings, handler, cookieFile, log };

  if (settings.detach) {
    const name = await detachCrawl({ ...request, signal: AbortSignal.abort() });
    process.stdout.write(`${settings.json ? JSON.stringify({ name }) : name}\n`);
    log('info', `Seeded. Collect its results with: ${commandFor('report', name, invocation)} --follow`);
    return 0;
  }

  const children = settings.workers > 1 ? await import('../child-workers.ts') : undefined;
  const show = progressPrinter(terminal, settings, commandsOf(invocation), { startsWorkers: settings.workers > 0 });
  return monitored(invocation, (monitoring) =>
    interruptible(log, 'Stopping: waiting for the requests under way.', async (interruption) => {
      const { observer } = monitoring;
      const hooks: Partial<RunRequest> = {
        onStart({ name, label, resumed, fetches, seeds }): void {
          tuneForCrawling();
          monitoring.started(label);
          if (!fetches) return;
          const { count, first } = seeds;
          if (command.requeues) log('info', `Queued ${counted(command.requeues.length, 'URL')} again.`);
          log(
            'info',
            resumed
              ? `Resuming "${name}"${settings.refresh ? ', whose round has not ended' : ''}.`
              : `Crawling ${count === 1 ? first[0] : counted(count, 'seed')} as "${name}".`,
            { crawl: name },
          );
        },
        onProgress(progress, _, store): Promise<void> {
          show(progress);
          return monitoring.progress(progress, store);
        },
        launchWorker:
          children &&
          (({ name, cookies }, credentials, signal) =>
            children.runChild({ name, credentials, settings }, { log, observer, cookies, signal })),
      };
      const ending = await runCrawl({ ...request, ...hooks, observer, signal: interruption.signal });
      showEnding(ending, invocation);
      return {
        exitCode: interruption.exitCode ?? ending.exitCode,
        ran: !ending.idle || !ending.reportedBefore,
        progress: ending.progress,
      };
    }),
  );
}
