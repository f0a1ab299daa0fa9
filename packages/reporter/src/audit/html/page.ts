import { createHash } from 'node:crypto';
import { counted, duration, grouped, type Report, type StoppedBy } from '@trawl/core';
import type { ClickPaths } from '../click-paths.ts';
import type { Findings } from '../findings.ts';
import type { Timings } from '../timings.ts';
import { charts } from './charts.ts';
import { html, Markup, milliseconds, size } from './markup.ts';
import { SCRIPT } from './script.ts';
import { SECTIONS } from './sections.ts';
import { STYLE } from './style.ts';
import { findingsTable } from './tables.ts';

export interface ReportView {
  report: Report;
  findings: Findings[];
  paths: ClickPaths;
  timings: Timings;
  brokenLinks: number;
}

const STOPPED_BY: Record<StoppedBy, string> = {
  cancel: 'It was cancelled.',
  'max-time': 'It ran out of time (--max-time).',
  'max-pages': 'It reached its page limit (--max-pages).',
  'host-down': 'A host stopped answering.',
  'max-frontier': 'Too many URLs were waiting (--max-frontier).',
  'max-pages-per-site': 'A site reached its page limit (--max-pages-per-site).',
  depth: 'It reached its depth limit (--depth).',
};

export function renderReport(view: ReportView): string {
  const { report, findings, paths, timings } = view;
  const policy = `default-src 'none'; style-src '${sha256(STYLE)}'; script-src '${sha256(SCRIPT)}'; img-src data:; base-uri 'none'; form-action 'none'`;
  const tables = findings.map(
    (found) => found.total > 0 && findingsTable(found, paths, found.id === 'skipped' ? skipReasons(report, found) : ''),
  );
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta http-equiv="x-dns-prefetch-control" content="off"><meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">
<title>${report.name} · trawl report</title><style>${new Markup(STYLE)}</style></head>
<body><main><header class="top"><p class="brand">trawl <span>site report</span></p><h1>${report.name}</h1>
<p class="note">${report.seeds.slice(0, 3).join(', ')} · ${report.run.startedAt.slice(0, 16).replace('T', ' ')} UTC · ${counted(report.run.workers, 'worker')}</p></header>
${verdict(report)}${figures(view)}${charts(report, timings)}
<div class="toolbar"><h2>Findings</h2><span id="matches" class="note" role="status"></span>
<input id="search" type="search" placeholder="Search URLs, titles and link text  ( / )" aria-label="Search the findings"></div>
<div class="findings"><nav aria-label="Findings">${findings.map(navigationEntry)}</nav><div>${tables}</div></div></main>
<dialog id="path" aria-labelledby="path-title"><h2 id="path-title">Click path</h2><ol></ol><button type="button" autofocus>Close</button></dialog>
<script type="application/json" id="steps">${new Markup(JSON.stringify(paths.steps).replaceAll('<', '\\u003c'))}</script>
<script>${new Markup(SCRIPT)}</script></body></html>
`.text;
}

function verdict({ state, stoppedBy, remaining, dropped, throttled }: Report): Markup {
  if (state === 'finished' && stoppedBy === null && throttled === 0) {
    return html`<p class="verdict good"><b>Whole crawl.</b> Every URL that was found in scope has been settled.</p>`;
  }
  const reasons = [
    state === 'running' && 'It is still running.',
    state === 'interrupted' && 'It was interrupted.',
    stoppedBy !== null && (STOPPED_BY[stoppedBy] ?? `It was stopped by ${stoppedBy}.`),
    remaining > 0 && `${counted(remaining, 'URL remains', 'URLs remain')}.`,
    dropped > 0 && `${counted(dropped, 'link was', 'links were')} dropped.`,
    throttled > 0 && `${counted(throttled, 'URL was', 'URLs were')} throttled.`,
  ];
  return html`<p class="verdict warn"><b>Partial crawl.</b> ${reasons.filter(Boolean).join(' ')} The findings cover what was fetched.</p>`;
}

function figures({ report, timings, brokenLinks }: ReportView): Markup {
  const tiles = [
    ['URLs fetched', grouped(report.fetched), `${grouped(report.ok)} ok`],
    ['Broken links', grouped(brokenLinks), counted(report.errors, 'error'), brokenLinks > 0 ? 'bad' : 'good'],
    ['Redirects', grouped(report.redirects), 'hops in all'],
    ['Skipped', grouped(report.skipped), `${grouped(report.remaining)} remaining`],
    ['Response time', timings.answers > 0 ? milliseconds(timings.quantileMs(0.5)) : '–', 'median'],
    ['Crawl time', duration(report.run.seconds), size(timings.bytes)],
  ].map(
    ([name, value, note, tone]) =>
      html`<div class="card ${tone}"><dt>${name}</dt><dd>${value}</dd><dd class="note">${note}</dd></div>`,
  );
  return html`<dl class="figures">${tiles}</dl>`;
}

function navigationEntry({ id, total }: Findings): Markup {
  const { title, tone } = SECTIONS[id];
  if (total === 0) return html`<span class="note clear">${title} <span>none</span></span>`;
  return html`<a class="${tone}" href="#${id}">${title} <span class="badge">${grouped(total)}</span></a>`;
}

function skipReasons({ byReason }: Report, { rows }: Findings): string {
  const reasons = [...new Set(rows.map(({ cells }) => String(cells[0])))].filter((reason) => byReason[reason]).sort();
  return reasons.map((reason) => `${reason}: ${grouped(byReason[reason] ?? 0)}`).join(' · ');
}

function sha256(text: string): string {
  return `sha256-${createHash('sha256').update(text).digest('base64')}`;
}
