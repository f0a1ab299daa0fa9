import {
  coverageVerdict,
  FINDING_IDS,
  FINDINGS,
  type FindingId,
  type Plan,
  type Report,
  type Settings,
  storedSettings,
} from '@trawl/core';
import { Workspace } from '@trawl/dataset/scratch/workspace';
import { OUTCOMES } from '../line-table/columns.ts';
import { LineTable } from '../line-table/line-table.ts';
import { readChanges } from './changes.ts';
import { tracePaths } from './click-paths.ts';
import { commandsFor, type Whereabouts } from './commands.ts';
import { coverageFactsOf } from './coverage-facts.ts';
import { endOf } from './edges.ts';
import { findAll } from './find-all.ts';
import { linesWhere } from './finding-lines.ts';
import { reportLists } from './html/lists.ts';
import { writeReport } from './html/page.ts';
import { type OpenListing, type Section, SectionBuilder } from './listing.ts';
import { type EarlierFindings, NewFindings } from './new-findings.ts';
import { paceOf } from './pace.ts';
import { rankPages } from './rankings.ts';
import { timingsOf } from './timings.ts';

const FIRST_BROKEN = 5;

export interface BrokenLink {
  url: string;
  /** Of the answer at the end of any redirects. */
  status?: number;
  reason?: string;
  /** How many pages link to it, and one of them. */
  pages: number;
  source?: string;
}

export interface Audit {
  /** Distinct broken URLs that are linked to, or used as assets. */
  brokenLinks: number;
  /** Distinct loops. */
  redirectLoops: number;
  /** The worst five, with new ones first. */
  firstBroken: BrokenLink[];
  /** By finding. One that was not looked for is missing. */
  counts: Partial<Record<FindingId, number>>;
  /** Of those, and of the crawl's errors, how many are new. Missing without a baseline. */
  newCounts?: Partial<Record<FindingId | 'errors', number>>;
}

export interface AuditOptions {
  /** The crawl's settings, which decide what was checked. If missing, the default settings. */
  settings?: Settings;
  /** For the number of URLs that its patterns kept out. */
  plan?: Plan;
  /** With a baseline. If the report has `changes`, changes.csv must be in the audited folder. */
  earlier?: EarlierFindings;
  /** Makes the commands that the report shows work from any directory. */
  whereabouts?: Whereabouts;
}

function* errorsIn(index: LineTable): Generator<string> {
  const outcomes = index.column('outcome');
  const isError = (line: number): boolean => ['http-error', 'failed'].includes(OUTCOMES[outcomes.get(line)] ?? '');
  for (const line of linesWhere(index, isError)) yield index.head(line).url;
}

function countNewErrors(index: LineTable, news: NewFindings): number {
  let count = 0;
  for (const url of errorsIn(index)) if (news.isNew('errors', url)) count++;
  return count;
}

function newFindingsOf(index: LineTable, earlier: EarlierFindings, workspace: Workspace): Promise<NewFindings> {
  return NewFindings.of(index, earlier, async (lines, open, onError) => {
    await findAll(lines, open, workspace);
    for (const url of errorsIn(lines)) onError(url);
  });
}

/** Writes each finding's CSV file, and gives the sections of those that were looked for, worst first. */
async function listFindings(
  index: LineTable,
  settings: Settings,
  news: NewFindings | undefined,
  workspace: Workspace,
): Promise<Section[]> {
  const builders = new Map<FindingId, SectionBuilder>();
  const open: OpenListing = (id, header) => {
    const builder = SectionBuilder.withCsv(id, header, workspace, news && ((url) => news.isNew(id, url)));
    builders.set(id, builder);
    return builder;
  };
  await findAll(index, open, workspace);
  return FINDING_IDS.flatMap((id) => {
    const { needs } = FINDINGS[id];
    const isChecked = needs === undefined || settings[needs];
    const keepsEmptyCsv = isChecked && (id === 'broken-links' || id === 'broken-anchors');
    const section = (builders.get(id) as SectionBuilder).finish({ keepsEmptyCsv });
    return isChecked || section.total > 0 ? [section] : [];
  });
}

/** Reads pages.jsonl, and writes report.html and a CSV file for each kind of finding. */
export function writeAudit(folder: string, report: Report, options: AuditOptions = {}): Promise<Audit> {
  const { settings = storedSettings({}), plan, earlier, whereabouts } = options;
  return LineTable.read(folder, async (index) => {
    const workspace = new Workspace(folder);
    try {
      const news = earlier && (await newFindingsOf(index, earlier, workspace));
      const findings = await listFindings(index, settings, news, workspace);
      const lists = [
        ...(report.changes
          ? [await readChanges(index, report.changes.changed > 0 ? earlier?.baseline : undefined)]
          : []),
        ...rankPages(index),
      ];
      const sections = [...findings, ...lists];
      const data = {
        report,
        verdict: coverageVerdict(report, settings, await coverageFactsOf(index, plan)),
        lists: reportLists(findings, lists),
        steps: tracePaths(sections, index),
        timings: timingsOf(index),
        pace: paceOf(index, earlier ? Date.parse(report.run.startedAt) : 0),
        commands: commandsFor(report, settings, whereabouts),
      };
      const html = workspace.draft('report.html');
      writeReport(html, data, sections);
      html.publish();

      const counts: Audit['counts'] = Object.fromEntries(findings.map(({ id, total }) => [id, total]));
      const newCounts = Object.fromEntries(findings.map(({ id, newCount }) => [id, newCount]));
      return {
        brokenLinks: counts['broken-links'] ?? 0,
        redirectLoops: counts['redirect-loops'] ?? 0,
        firstBroken: firstBroken(index, findings),
        counts,
        newCounts: news && { ...newCounts, errors: countNewErrors(index, news) },
      };
    } finally {
      workspace.close();
    }
  });
}

function firstBroken(index: LineTable, findings: Section[]): BrokenLink[] {
  const rows = findings.find(({ id }) => id === 'broken-links')?.rows ?? [];
  return rows.slice(0, FIRST_BROKEN).map(({ url, weight, related }) => {
    const end = endOf(index, url);
    return { url, status: end?.status, reason: end?.reason, pages: weight, source: related?.kept[0]?.[0] };
  });
}
