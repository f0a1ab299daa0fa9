import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { FindingSummary, PageList, Visit } from '../../src/api-types.ts';
import { counted, milliseconds, size } from '../format.ts';
import { useApi, useResultsVersion, useTitle } from '../hooks.ts';
import { AnswerBadge, Badge, CHANGE_TONES, DownloadButton, PageLink, Pager, Pending } from '../parts/basics.tsx';
import { crawlPath, navigate, pagePath, pagesPath, withQuery } from '../router.ts';
import type { TabProps } from './crawl.tsx';

const ROWS = 50;
const REFRESH_MS = 4000;
const TYPING_MS = 250;
const FILTERS = ['search', 'status', 'outcome', 'depth', 'host', 'finding', 'change'];
const COLUMNS = { url: 'URL', status: 'Status', depth: 'Depth', ms: 'Time', bytes: 'Size' };

type Choices = [value: string, label: string][];

const OUTCOMES: Choices = [
  ['ok', 'OK'],
  ['redirect', 'Redirect'],
  ['error', 'Error'],
  ['throttled', 'Throttled'],
  ['skipped', 'Skipped'],
];
const asChoices = (values: string[]): Choices => values.map((value) => [value, value]);

interface FilterProps {
  label: string;
  value: string | undefined;
  onChange(value: string): void;
}

function SelectFilter({ label, value = '', choices, onChange }: FilterProps & { choices: Choices }): JSX.Element {
  const all = value === '' || choices.some(([each]) => each === value) ? choices : [...choices, ...asChoices([value])];
  return (
    <label class={value && 'active'}>
      <span>{label}</span>
      <select value={value} onChange={(event) => onChange(event.currentTarget.value)}>
        <option value="">Any</option>
        {all.map(([each, text]) => (
          <option key={each} value={each}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

/** Applies its text when the typing pauses. */
function TextFilter({ label, value = '', placeholder, onChange }: FilterProps & { placeholder: string }): JSX.Element {
  const [text, setText] = useState(value);
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined);
  useEffect(() => {
    if (timer.current === undefined) setText(value);
  }, [value]);
  useEffect(() => () => clearTimeout(timer.current), []);
  const type = (typed: string): void => {
    setText(typed);
    clearTimeout(timer.current);
    timer.current = setTimeout(() => {
      timer.current = undefined;
      onChange(typed);
    }, TYPING_MS);
  };
  return (
    <label class={value && 'active'}>
      <span>{label}</span>
      <input
        type="search"
        value={text}
        placeholder={placeholder}
        onInput={(event) => type(event.currentTarget.value)}
      />
    </label>
  );
}

function changeQuery(name: string, key: string, value: string, how: 'push' | 'replace' = 'push'): void {
  navigate(pagesPath(name, { ...Object.fromEntries(new URLSearchParams(location.search)), [key]: value }), how);
}

function Filters({ name, view, query }: TabProps): JSX.Element {
  const findings = useApi<FindingSummary[]>(`${crawlPath(name)}/findings`, view?.state).data ?? [];
  const bound = (key: string, how?: 'replace'): Omit<FilterProps, 'label'> => ({
    value: query.get(key) ?? undefined,
    onChange: (value) => changeQuery(name, key, value, how),
  });
  const statuses = asChoices(['2xx', '3xx', '4xx', '5xx', ...Object.keys(view?.byStatus ?? {})].sort());
  const found: Choices = findings.filter(({ total }) => total > 0).map(({ id, title }) => [id, title]);
  return (
    <search class="filters">
      <TextFilter label="Search" placeholder="Words of a URL or title" {...bound('search', 'replace')} />
      <SelectFilter label="Status" choices={[...statuses, ['none', 'No answer']]} {...bound('status')} />
      <SelectFilter label="Outcome" choices={OUTCOMES} {...bound('outcome')} />
      <SelectFilter label="Depth" choices={asChoices(Object.keys(view?.byDepth ?? {}))} {...bound('depth')} />
      <TextFilter label="Host" placeholder="Any" {...bound('host', 'replace')} />
      <SelectFilter label="Finding" choices={found} {...bound('finding')} />
      <SelectFilter label="Change" choices={asChoices(['added', 'changed', 'unchanged'])} {...bound('change')} />
    </search>
  );
}

function Headings({ name, sort }: { name: string; sort: string | null }): JSX.Element {
  return (
    <tr>
      {Object.entries(COLUMNS).map(([key, label]) => {
        const order = sort === key ? 'ascending' : sort === `-${key}` ? 'descending' : undefined;
        // The slowest and the largest are what people look for.
        const descends = order ? order === 'ascending' : key === 'ms' || key === 'bytes';
        return (
          <th key={key} scope="col" aria-sort={order} class={key === 'url' ? '' : 'number'}>
            <button type="button" onClick={() => changeQuery(name, 'sort', descends ? `-${key}` : key)}>
              {label}
            </button>
          </th>
        );
      })}
    </tr>
  );
}

function PageRow({ name, view, page }: Omit<TabProps, 'query'> & { page: Visit }): JSX.Element {
  const { url, title, location, change, depth, ms, bytes } = page;
  return (
    <tr>
      <td>
        <PageLink crawl={name} url={url} />{' '}
        {change && change !== 'unchanged' && <Badge tone={CHANGE_TONES[change] ?? 'info'}>{change}</Badge>}
        <div class="note clipped">{location ? `→ ${location}` : title}</div>
      </td>
      <td class="number">
        <AnswerBadge answer={page} reasons={view?.reasons} />
      </td>
      <td class="number" data-name="Depth">
        {depth ?? '–'}
      </td>
      <td class="number">{ms !== undefined && milliseconds(ms)}</td>
      <td class="number">{bytes ? size(bytes) : ''}</td>
    </tr>
  );
}

export function Pages({ name, view, query }: TabProps): JSX.Element {
  useTitle('Pages', name);
  const shown = Object.fromEntries([...FILTERS, 'sort'].map((key) => [key, query.get(key)]));
  // The cursors that lead to this page are in the history entry, so that Back returns to the same rows.
  const cursors: string[] = history.state?.cursors ?? [];
  const turnTo = (next: string[]): void => navigate(location.href, 'replace', { cursors: next });
  const path = pagesPath(name, { ...shown, limit: ROWS, cursor: cursors.at(-1) });
  const { data, error, stale } = useApi<PageList>(path, useResultsVersion(view, REFRESH_MS));
  const downloadPath = (format: string): string => withQuery(`${crawlPath(name)}/download`, { ...shown, format });
  const search = shown.search?.trim() ?? '';
  return (
    <>
      <Filters name={name} view={view} query={query} />
      {!data && <Pending error={error} />}
      {data && (
        <section class="card" aria-busy={stale}>
          <header>
            <h2 aria-live={view?.state === 'running' ? 'off' : 'polite'}>{counted(data.total, 'URL')}</h2>
            <div class="buttons">
              {FILTERS.some((key) => shown[key]) && <a href={pagesPath(name, {})}>Clear filters</a>}
              <DownloadButton path={downloadPath('csv')} file={`${name}.csv`} label="Download CSV" />
              <DownloadButton path={downloadPath('jsonl')} file={`${name}.jsonl`} label="JSONL" />
            </div>
          </header>
          {data.total === 0 && <p class="empty">No URL matches.</p>}
          {data.total > 0 && (
            <table>
              <thead>
                <Headings name={name} sort={query.get('sort')} />
              </thead>
              <tbody>
                {data.items.map((page) => (
                  <PageRow key={page.url} name={name} view={view} page={page} />
                ))}
              </tbody>
            </table>
          )}
          {/^https?:\/\/\S+$/.test(search) && (
            <p class="empty">
              <a href={pagePath(name, search)}>What became of this URL?</a>
            </p>
          )}
          <Pager
            offset={cursors.length * ROWS}
            shown={data.items.length}
            total={data.total}
            onPrevious={() => turnTo(cursors.slice(0, -1))}
            onNext={() => data.next && !stale && turnTo([...cursors, data.next])}
          />
        </section>
      )}
    </>
  );
}
