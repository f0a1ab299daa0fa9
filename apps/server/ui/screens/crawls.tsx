import type { JSX } from 'preact';
import type { Report } from '../../src/api-types.ts';
import { counted, dateAndTime, duration, grouped, readableUrl } from '../format.ts';
import { useApi, useTicks, useTitle } from '../hooks.ts';
import { Pending, ProgressBar, StateBadge } from '../parts/basics.tsx';
import { crawlPath } from '../router.ts';

const REFRESH_MS = 2000;

const isRunning = ({ state }: Report): boolean => state === 'running';

function runningThenNewest(a: Report, b: Report): number {
  return Number(isRunning(b)) - Number(isRunning(a)) || b.run.startedAt.localeCompare(a.run.startedAt);
}

function CrawlRow({ report }: { report: Report }): JSX.Element {
  const { name, seeds, fetched, remaining, errors, run } = report;
  return (
    <li class="card crawl-row">
      <div>
        <h2>
          <a href={crawlPath(name)}>{name}</a> <StateBadge report={report} />
        </h2>
        <p class="note clipped">{seeds.map(readableUrl).join(', ')}</p>
      </div>
      <div>
        <p class="counts">
          <b>{counted(fetched, 'page')}</b>
          {remaining > 0 && <span>{grouped(remaining)} waiting</span>}
          {errors > 0 && <span class="error">{counted(errors, 'error')}</span>}
        </p>
        <ProgressBar report={report} />
      </div>
      <p class="note when">
        <span>{dateAndTime(run.startedAt)}</span> <span>{duration(run.seconds)}</span>
      </p>
    </li>
  );
}

export function Crawls(): JSX.Element {
  useTitle('Crawls');
  const { data: reports, error } = useApi<Report[]>('/crawls', useTicks(REFRESH_MS));
  return (
    <>
      <div class="heading">
        <h1>Crawls</h1>
        {reports && reports.length > 0 && (
          <p class="note">
            {counted(reports.length, 'crawl')}, {reports.filter(isRunning).length || 'none'} running
          </p>
        )}
      </div>
      {!reports && <Pending error={error} />}
      {reports?.length === 0 && (
        <div class="card welcome">
          <h2>No crawls yet</h2>
          <p class="note">
            Start one here, or with <code>trawl URL</code> in a terminal. Both show up in this list.
          </p>
          <a class="button primary" href="/new">
            Start a crawl
          </a>
        </div>
      )}
      <ul class="stack">
        {reports?.toSorted(runningThenNewest).map((report) => (
          <CrawlRow key={report.name} report={report} />
        ))}
      </ul>
    </>
  );
}
