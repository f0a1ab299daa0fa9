/** A record's fields. In a change, null removes one. */
export type CookieFields = Record<string, string>;
export type CookieChange = Record<string, string | null>;

/** A record's key in a `CookieStore`. It names the record's site, so that a store can keep the two together. */
export const cookieKey = (site: string, record: string): string => `${site} ${record}`;

export function parseCookieKey(key: string): { site: string; record: string } {
  const space = key.indexOf(' ');
  return { site: key.slice(0, space), record: key.slice(space + 1) };
}

/** Small records that all workers of a crawl share. They hold credentials, so they never go under `--dir`. */
export interface CookieStore {
  /** Empty for a record that is not there. */
  read(key: string): Promise<CookieFields>;
  /** Changes these fields alone, in one step. With `keepMs` the store may drop the record after that, or when it is full. */
  write(key: string, change: CookieChange, keepMs?: number): Promise<void>;
  /** Sets a field that is not there. True for the one caller that did. */
  claim(key: string, field: string): Promise<boolean>;
}
