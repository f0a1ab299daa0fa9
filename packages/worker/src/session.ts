import {
  type Clock,
  type CookieStore,
  cookieKey,
  hostOf,
  type Log,
  type Login,
  LoginError,
  type LoginSession,
  messageOf,
  type Settings,
  siteRule,
  sleep,
  type Url,
} from '@trawl/core';

const POLL_MS = 100;
/** A process that has been logging in for this long is taken to be dead, and another takes over. */
const TAKEOVER_MS = 180_000;
/** Logins in a row after which no page that had been turned away got through. */
const MAX_FUTILE_LOGINS = 4;

/** The session is kept with the site of the login page, which is most often the one that needs it. */
export async function sessionKeyOf(loginUrl: string, scope: Settings['scope']): Promise<string> {
  const siteOf = await siteRule(scope);
  return cookieKey(siteOf(hostOf(loginUrl as Url)), 'login');
}

/** Forgets an earlier run's session and failure. Called before any worker starts. */
export async function resetSession(store: CookieStore, key: string, session: LoginSession | undefined): Promise<void> {
  const cleared = Object.fromEntries(Object.keys(await store.read(key)).map((field) => [field, null]));
  await store.write(key, { ...cleared, session: session ? JSON.stringify(session) : null });
}

interface SessionOptions {
  url: string;
  login: Login;
  store: CookieStore;
  key: string;
  clock: Clock;
  log: Log;
  signal: AbortSignal;
}

/** A worker's copy of the session that the fleet shares. One process renews it, and the others wait for that. */
export class Session {
  current: LoginSession | undefined;
  readonly login: Login;
  readonly #options: SessionOptions;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(options: SessionOptions) {
    this.#options = options;
    this.login = options.login;
  }

  /** Runs recoveries one at a time, so that a page which ends the session does not take others with it. */
  exclusively<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(work);
    this.#queue = result.catch(() => {});
    return result;
  }

  /** Takes on what another process has stored. */
  async sync(): Promise<Record<string, string>> {
    const record = await this.#options.store.read(this.#options.key);
    if (record.failure !== undefined) throw Object.assign(new LoginError('', '', ''), { message: record.failure });
    if (record.session !== undefined) this.current = JSON.parse(record.session);
    return record;
  }

  /** A page that had been turned away got through. */
  helped(): Promise<void> {
    return this.#options.store.write(this.#options.key, { futile: null });
  }

  /** Replaces the current session. False if the worker is stopping, or logging in again has proved useless. */
  async renew(): Promise<boolean> {
    const { store, key, clock, signal, url } = this.#options;
    const ended = this.current?.id;
    const beganAt = clock.now();
    while (!signal.aborted) {
      const futile = Number((await this.sync()).futile ?? 0);
      if (this.current?.id !== ended) return true;
      if (futile >= MAX_FUTILE_LOGINS) {
        // Without a witness, the session may be sound and these pages closed to this account.
        if (this.current?.witness === undefined) return false;
        throw new LoginError(
          url,
          `the site ended ${futile} new sessions at once`,
          '--exclude any link that logs out, and resume.',
        );
      }
      const lock = `lock:${ended}:${Math.floor((clock.now() - beganAt) / TAKEOVER_MS)}`;
      if (await store.claim(key, lock)) await this.#logIn(futile);
      else await sleep(clock, POLL_MS, signal);
    }
    return false;
  }

  async #logIn(futile: number): Promise<void> {
    const { store, key, log } = this.#options;
    if (this.current !== undefined) log('info', 'A page was turned away, so trawl logs in again.');
    const session = await this.login.logIn().catch(async (error: unknown) => {
      // No other process may try the password after this.
      await store.write(key, { failure: messageOf(error) });
      throw error;
    });
    await store.write(key, { session: JSON.stringify(session), futile: String(futile + 1) });
  }
}
