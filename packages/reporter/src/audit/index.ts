import type { Report } from '@trawl/core';
import { PagesFile } from '../pages/pages-file.ts';
import { type BrokenLink, findBrokenLinks } from './broken-links.ts';
import { tracePaths } from './click-paths.ts';
import { findDuplicates } from './duplicates.ts';
import { SECTION_IDS } from './findings.ts';
import { renderReport } from './html/page.ts';
import { Redirects } from './redirects.ts';
import { survey } from './survey.ts';
import { Workspace } from './workspace.ts';

export interface Audit {
  /** Distinct broken URLs that are linked to, or used as assets. */
  brokenLinks: number;
  /** Distinct loops. */
  redirectLoops: number;
  /** The worst five. */
  firstBroken: BrokenLink[];
}

/** Reads pages.jsonl and writes report.html, broken-links.csv and the full CSV of each list that was cut. */
export function writeAudit(folder: string, report: Report): Promise<Audit> {
  return PagesFile.read(folder, async (pages) => {
    const workspace = new Workspace(folder);
    try {
      const seen = await survey(pages, workspace);
      const redirects = await Redirects.follow(seen.lines);
      const broken = await findBrokenLinks(pages, seen.lines, redirects, workspace);
      const { loops, chains } = await redirects.findings(workspace);
      const titles = await findDuplicates('duplicate-titles', seen.titles, seen.lines, workspace);
      const bodies = await findDuplicates('duplicate-content', seen.bodies, seen.lines, workspace);
      const findings = [...broken.findings, loops, chains, titles, bodies, ...seen.findings].sort(
        (a, b) => SECTION_IDS.indexOf(a.id) - SECTION_IDS.indexOf(b.id),
      );
      const paths = tracePaths(findings, seen.lines);
      const html = workspace.draft('report.html');
      html.write(renderReport({ report, findings, paths, timings: seen.timings, brokenLinks: broken.count }));
      html.publish();
      return { brokenLinks: broken.count, redirectLoops: loops.total, firstBroken: broken.first };
    } finally {
      workspace.close();
    }
  });
}
