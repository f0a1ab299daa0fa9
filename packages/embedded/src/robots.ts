import type { FetchedRobots, RobotsLookup, RobotsRecord, RobotsStore } from '@trawl/core';
import type { Database } from './database.ts';

interface StoredRobots {
  record: RobotsRecord;
  freshUntil: number;
}

/** If the record is stale, one live turn at a time gets the right to fetch it. */
export function lookUpRobots(db: Database, origin: string, token: string): RobotsLookup {
  const stored = db.json<StoredRobots>(`robots ${origin}`);
  const freshMs = Math.max(0, (stored?.freshUntil ?? 0) - db.now());
  const owner = db.get(`robots-owner ${origin}`);
  const mine = freshMs === 0 && (owner === undefined || owner === token || db.get(`lease ${owner}`) === undefined);
  if (mine) db.put(`robots-owner ${origin}`, token);
  return { record: stored?.record, freshMs, mine };
}

export function putRobots(db: Database, { origin, record, freshMs }: FetchedRobots): void {
  db.put(`robots ${origin}`, JSON.stringify({ record, freshUntil: db.now() + freshMs } satisfies StoredRobots));
  db.remove(`robots-owner ${origin}`);
}

/** A robots.txt that could not be fetched is asked for again at the next lookup. */
export function forgetFailedRobots(db: Database, origin: string): void {
  if (db.json<StoredRobots>(`robots ${origin}`)?.record.kind !== 'rules') db.remove(`robots ${origin}`);
}

export function embeddedRobots(db: Database): RobotsStore {
  return {
    lookUp: (origin, token) => db.write(() => lookUpRobots(db, origin, token)),
    put: (fetched) => db.write(() => putRobots(db, fetched)),
  };
}
