/** The reasons of pages.jsonl in a site owner's words. The files keep the codes. */
const REASONS: Record<string, string> = {
  dns: 'host not found',
  connect: 'no connection',
  tls: 'HTTPS failed',
  timeout: 'timed out',
  truncated: 'cut short',
  protocol: 'invalid answer',
  decode: 'unreadable',
  'too-large': 'too large',
  'worker-lost': 'crashed the crawler',
  challenge: 'bot check',
  throttled: 'told to slow down',
  robots: 'forbidden by robots.txt',
  'robots-unreachable': 'robots.txt unreadable',
  'private-address': 'private address',
  trap: 'endless URL pattern',
  'redirect-limit': 'too many redirects',
  logout: 'logout link',
  blocked: 'blocked host',
};

/** Any other answer, such as a status, stays as it is. */
export function inWords(answer: string): string {
  return Object.hasOwn(REASONS, answer) ? (REASONS[answer] as string) : answer;
}

/** What went wrong and what to do about it, for the reasons that a user can act on. The likelier causes come first. */
export const ADVICE: Record<string, string> = {
  robots: 'robots.txt forbids it. If the site is yours, add --ignore-robots',
  'robots-unreachable':
    'robots.txt could not be read, which forbids everything. If the site is yours, add --ignore-robots',
  'private-address': 'the address is private. If you mean to crawl it, add --private allow',
  dns: 'the host name does not resolve. Check its spelling',
  connect: 'nothing accepts connections there. Check the port, and whether it is http or https',
  tls: 'the TLS handshake failed. For a certificate that you trust, add --insecure; for plain HTTP, write http://',
  timeout: 'the host did not answer in time. Raise --timeout',
  challenge: 'the site answers with a bot check. If it is yours, allow this crawler there',
  blocked: 'the host is blocked. "trawl unblock" lifts that',
  'too-large': 'the answer is larger than --max-bytes',
  trap: 'the URL looks like one of an endless series',
  logout: "it looks like a link that would end the user's session. --no-trap-rules follows it",
};
