import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import {
  type AllSettings,
  type Credentials,
  isHttps,
  type Login,
  LoginError,
  type LoginSession,
  NO_CREDENTIALS,
  originOf,
  type Plan,
  parseUrl,
  type RawResponse,
  rootOf,
  Scope,
  type Settings,
  siteRule,
  TrawlError,
  type Url,
  withoutQuery,
  withoutRoute,
} from '@trawl/core';
import { findLoginForm, type LoginForm, nameStepsIn, showsNameStep } from '@trawl/documents/login-form';
import { createNetwork, type Fetch, readResponse } from '@trawl/web';
import { type Access, Visitor } from './visitor.ts';

const CHECK_PASSWORD = 'Check --user NAME:PASSWORD. It was tried once. For a second factor, use --storage-state.';

export interface LoginRequest {
  /** The crawl's settings, with `login`. */
  settings: Settings;
  seeds: Pick<Plan['seeds'], 'first' | 'named'>;
  /** This process's own, with the password in `user`. */
  own: Pick<AllSettings, 'user' | 'proxy' | 'browser' | 'browserSandbox'>;
  credentials?: Credentials;
  fetch?: Fetch;
}

type KnownForms = Pick<LoginSession, 'passwordField' | 'nameStep'>;

/** Where sending the password led. */
interface Submitted extends KnownForms, Pick<LoginSession, 'origins'> {
  url: Url;
  showsForm: boolean;
}

export function createLogin(request: LoginRequest): Login {
  return { logIn: () => logIn(request), showsForm: (page, session) => showsForm(page, session, request.settings) };
}

/** Sends the password once, and checks that the session opens the first seed. It needs no store. */
export async function logIn(request: LoginRequest): Promise<LoginSession> {
  const { settings, seeds, own, credentials = NO_CREDENTIALS, fetch } = request;
  const url = parseUrl(settings.login ?? '') as Url;
  const scope = new Scope(settings, siteRule(settings.scope));
  scope.addRoot(rootOf(url, 'site', 'added'));
  for (const seed of seeds.first as Url[])
    scope.addRoot(rootOf(seed, 'site', (seeds.named?.includes(seed) ?? true) ? 'seed' : 'listedSeed'));
  const network = createNetwork({ concurrency: 6, proxy: own.proxy ?? undefined, fetch });
  const allowLinkLocal = settings.private === 'allow';
  const web = network.web({
    ...settings,
    allowLinkLocal,
    credentials: { ...credentials, user: undefined },
    capture: 'all',
  });
  let turn = Promise.resolve();
  const pace = (): Promise<void> => {
    const mine = turn;
    turn = mine.then(() => delay(Math.min(1000, 1000 / (settings.rate ?? Number.POSITIVE_INFINITY))));
    return mine;
  };
  try {
    const visitor = new Visitor({ web, scope, pace });
    const { raw, hops } = await visitor.open(url);
    const submitted = await submit(raw, visitor, request);
    if (submitted.showsForm) throw new LoginError(url, 'the site asked for the password again', CHECK_PASSWORD);
    return await checked(submitted, [url, ...hops], visitor, { web, scope, pace }, request);
  } finally {
    await network.close();
  }
}

function htmlOf(page: RawResponse | string, { maxBytes }: Settings): string {
  if (typeof page === 'string') return page;
  const read = readResponse({ ...page, isPage: false }, { maxBytes, agent: '', assets: false });
  return read.kind === 'read' ? (read.html() ?? '') : '';
}

function showsForm(page: RawResponse | string, { passwordField, nameStep }: KnownForms, settings: Settings): boolean {
  try {
    const html = htmlOf(page, settings);
    if (findLoginForm(html)?.passwordField === passwordField) return true;
    return nameStep !== undefined && showsNameStep(html, nameStep);
  } catch {
    return false; // Too deep or too large for a tree, which no login page is.
  }
}

async function submit(page: RawResponse, visitor: Visitor, { settings, own }: LoginRequest): Promise<Submitted> {
  const [, name = '', password = ''] = /^([^:]*):(.*)$/s.exec(own.user ?? '') ?? [];
  const url = settings.login as string;
  const form = findLoginForm(htmlOf(page, settings));
  if (form === undefined && page.status >= 400)
    throw new LoginError(url, `it answered ${page.status}`, 'Give --login the page that has the form.');

  if (!form?.isPostable || form.hasScript) {
    const render = await import('@trawl/render');
    let path: string | undefined;
    try {
      path = render.findBrowser(own.browser);
    } catch (error) {
      if (!(error instanceof TrawlError)) throw error;
      if (!form?.isPostable)
        throw new LoginError(url, 'it has no password form that works without a browser', error.message);
    }
    if (path !== undefined) {
      const landing = await render.logInWithBrowser({
        browser: { path, sandbox: own.browserSandbox === 'on' },
        url,
        name,
        password,
        timeoutMs: settings.timeoutMs,
        async fetch(request) {
          const sent = await visitor.send(request).catch(() => undefined);
          const read = sent && readResponse(sent.raw, { maxBytes: settings.maxBytes, agent: '', assets: false });
          return sent && read?.kind === 'read' ? render.resourceOf(sent.raw, read.body) : undefined;
        },
      });
      for (const cookie of landing.cookies) visitor.keep(cookie);
      const { origins, passwordField, nameForm, html } = landing;
      const nameStep = nameForm === undefined ? undefined : nameStepsIn(nameForm)[0];
      // Some sites answer a wrong password with the first step.
      const showsForm = landing.showsForm || (nameStep !== undefined && showsNameStep(html, nameStep));
      return { url: parseUrl(landing.url) ?? page.url, origins, passwordField, nameStep, showsForm };
    }
  }

  const { action, base, fields, userField, passwordField } = form as LoginForm;
  const target = action.trim() === '' ? page.url : parseUrl(action, parseUrl(base, page.url));
  if (target === undefined || (isHttps(page.url) && !isHttps(target)))
    throw new LoginError(url, 'its form does not go to an https address', 'Use --storage-state.');
  const body = new URLSearchParams([...fields, [passwordField, password]]);
  if (userField) body.append(userField, name);
  const { raw, hops } = await visitor.open(target, {
    headers: [
      ['Content-Type', 'application/x-www-form-urlencoded'],
      ['Origin', originOf(page.url)],
      ['Referer', page.url],
    ],
    body: Buffer.from(body.toString()),
  });
  if (hops.length === 0 && raw.status >= 400)
    throw new LoginError(url, `the site answered ${raw.status}`, CHECK_PASSWORD);
  return { url: raw.url, origins: {}, passwordField, showsForm: showsForm(raw, { passwordField }, settings) };
}

/** Looks for a page that the session opens and a stranger is refused, and learns where strangers are sent. */
async function checked(
  submitted: Submitted,
  loginUrls: Url[],
  visitor: Visitor,
  access: Access,
  { settings, seeds }: LoginRequest,
): Promise<LoginSession> {
  const { origins, passwordField, nameStep } = submitted;
  const loginPaths = loginUrls.map(withoutQuery);
  const isRefusal = (raw: RawResponse): boolean =>
    raw.status === 401 || raw.status === 403 || showsForm(raw, submitted, settings);
  let witness: Url | undefined;
  let isRefused = false;
  for (const url of new Set([withoutRoute(seeds.first[0] as Url), submitted.url])) {
    if (!access.scope.trusts(url)) continue;
    const { raw } = await visitor.open(url);
    isRefused ||= isRefusal(raw) && !loginUrls.includes(url);
    if (isRefusal(raw) || raw.status >= 300) continue;
    const stranger = await new Visitor(access).open(raw.url);
    const isSentAway = stranger.raw.url !== raw.url && loginPaths.includes(withoutQuery(stranger.raw.url));
    if (!isSentAway && !isRefusal(stranger.raw)) continue;
    loginPaths.push(...stranger.hops.map(withoutQuery));
    witness = raw.url;
    break;
  }
  const holdsNothing = visitor.cookies.length === 0 && Object.keys(origins).length === 0;
  if (witness === undefined && (isRefused || holdsNothing))
    throw new LoginError(loginUrls[0] as Url, 'the site gave no session that opens the seed', CHECK_PASSWORD);
  return { id: randomUUID(), cookies: visitor.cookies, origins, passwordField, nameStep, loginPaths, witness };
}
