import { counted, grouped } from '@trawl/core';
import type { ClickPaths } from '../click-paths.ts';
import type { Findings, Row } from '../findings.ts';
import { html, type Markup, milliseconds, size } from './markup.ts';
import { type Format, SECTIONS, type Section } from './sections.ts';

const NUMBERS: Partial<Record<Format, (value: number) => string>> = { count: grouped, ms: milliseconds, bytes: size };
const MAX_SHOWN_LENGTH = 300;

export function findingsTable({ id, total, rows, csv }: Findings, paths: ClickPaths, note: string): Markup {
  const section = SECTIONS[id];
  const headings = Object.entries({ URL: 'text', ...section.columns } as const).map(
    ([name, format]) =>
      html`<th scope="col" class="${NUMBERS[format] && 'number'}"><button type="button" data-sort>${name}</button></th>`,
  );
  return html`<section class="card finding ${section.tone}" id="${id}" aria-labelledby="${id}-title">
<header><h3 id="${id}-title">${section.title} <span class="badge">${grouped(total)}</span></h3>
<p class="note">${section.about} ${note}</p></header>
<table><thead><tr>${headings}</tr></thead><tbody>${rows.map((row) => tableRow(row, section, paths))}</tbody></table>
<footer><button type="button" data-more hidden></button>
${total > rows.length && html`<span class="note">This page holds the first ${rows.length} of ${grouped(total)}.</span>`}
${csv !== undefined && html`<a href="${csv}">Full list: ${csv}</a>`}</footer></section>`;
}

function tableRow({ url, cells, related }: Row, section: Section, paths: ClickPaths): Markup {
  const rest = Object.entries(section.columns).map(([name, format], index) => cell(name, format, cells[index] ?? ''));
  const [before, noun = 'page'] = section.related ?? [];
  const left = related ? related.count - related.first.length : 0;
  const list =
    related &&
    html`<details><summary>${before} ${counted(related.count, noun)}</summary><ul>
${related.first.map((page) => html`<li>${link(page.url, paths)} <span class="note">${shortened(page.text ?? '')}</span></li>`)}
${left > 0 && html`<li class="note">and ${grouped(left)} more</li>`}</ul></details>`;
  return html`<tr><td data-value="${shortened(url)}">${link(url, paths)}${list}</td>${rest}</tr>\n`;
}

function cell(name: string, format: Format, value: string | number): Markup {
  const asNumber = NUMBERS[format];
  if (asNumber)
    return html`<td class="number" data-name="${name}" data-value="${value}">${asNumber(Number(value))}</td>`;
  return html`<td class="is-${format}" data-name="${name}"><span>${shortened(String(value))}</span></td>`;
}

function link(url: string, { indexOf }: ClickPaths): Markup {
  const step = indexOf.get(url);
  const anchor = /^https?:\/\//.test(url) ? html`<a href="${url}">${shortened(url)}</a>` : shortened(url);
  return html`${anchor} ${step !== undefined && html`<button type="button" data-step="${step}" aria-label="Click path to this URL"></button>`}`;
}

function shortened(text: string): string {
  return text.length > MAX_SHOWN_LENGTH ? `${text.slice(0, MAX_SHOWN_LENGTH)}…` : text;
}
