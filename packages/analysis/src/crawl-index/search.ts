import type { DatabaseSyncInstance } from '@photostructure/sqlite';
import type { Passage } from '../answers.ts';
import { unspaced } from './search-words.ts';

/** BM25 over title, headings and text. Repeats in the text soon use up a word's score, so the first two count again. */
const SCORE = '-bm25(passages, 3, 2, 1) - (bm25(passages, 1, 0, 0) + bm25(passages, 0, 1, 0)) / 4';
const MAX_RESULTS = 1000;
/** A page's second passage counts this much towards the page's score, its third the square, and so on. */
const FURTHER_PASSAGE = 0.5;
/** A page that others link to is more often the one that is meant. Only the first links count, and only slightly. */
const MAX_INLINKS = 100;
const INLINKS_POWER = 0.12;
const SNIPPET_TOKENS = 40;

type Candidate = Omit<Passage, 'snippet' | 'headings'> & { id: number; score: number; headings: string; text: string };

/** A page's best passage ranks by the whole page. Its other sections follow far behind, so that it does not fill the list. */
function rankedWithin(passages: Candidate[], inlinks: number): Candidate[] {
  const total = passages.reduce((sum, { score }, at) => sum + score * FURTHER_PASSAGE ** at, 0);
  const sections = new Map<string, Candidate>();
  for (const passage of passages) {
    const section = passage.source + passage.headings;
    if (!sections.has(section)) sections.set(section, passage);
  }
  const weight = (1 + inlinks) ** INLINKS_POWER;
  return [...sections.values()].map((passage, at) => ({
    ...passage,
    score: weight * (at === 0 ? total : passage.score / at),
  }));
}

/** One page under several URLs would otherwise fill the list. Its best copy stays. */
function withoutCopies(ranked: Candidate[]): Candidate[] {
  const best = new Map<string, Candidate>();
  for (const passage of ranked) {
    const key = JSON.stringify([passage.title, passage.headings, passage.text]);
    if (!best.has(key)) best.set(key, passage);
  }
  return [...best.values()];
}

/** The best passages for an FTS5 query, one for each section. */
export function* passagesMatching(connection: DatabaseSyncInstance, match: string, offset: number): Generator<Passage> {
  const candidates = connection.prepare(
    `SELECT id, score, url, source, title, headings, text FROM passage_sources JOIN (
      SELECT rowid AS id, ${SCORE} AS score FROM passages WHERE passages MATCH ? ORDER BY score DESC LIMIT ${MAX_RESULTS}
    ) USING (id) ORDER BY score DESC, url, id`,
  );
  const inlinksOf = connection.prepare(
    `SELECT count(*) AS count FROM (
      SELECT DISTINCT line FROM edges WHERE targetId = (SELECT id FROM urls WHERE url = ?) LIMIT ${MAX_INLINKS}
    )`,
  );
  const byPage = new Map<string, Candidate[]>();
  for (const candidate of candidates.all(match) as Candidate[]) {
    byPage.set(candidate.url, [...(byPage.get(candidate.url) ?? []), candidate]);
  }
  const ranked = [...byPage].flatMap(([url, passages]) => rankedWithin(passages, inlinksOf.get(url).count));
  ranked.sort((a, b) => b.score - a.score);

  const snippetOf = connection.prepare(
    `SELECT snippet(passages, 2, '', '', '…', ${SNIPPET_TOKENS}) AS snippet FROM passages
    WHERE passages MATCH ? AND rowid = CAST(? AS INTEGER)`,
  );
  for (const { id, url, source, title, headings } of withoutCopies(ranked).slice(offset)) {
    const snippet = unspaced(snippetOf.get(match, id).snippet).replace(/\s+/g, ' ').trim();
    yield { url, source, title, headings: JSON.parse(headings), snippet };
  }
}
