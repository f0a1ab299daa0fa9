import { expect, test } from 'vitest';
import { rootOf, Scope, siteRule, storedSettings } from '../../packages/core/src/index.ts';

// These need the standard ports and public suffixes, which no loopback server has. Nothing is requested.
test.each([
  ['site', 'https://shop.test/', 'http://www.shop.test/', { inside: true, trusted: false }],
  ['site', 'http://shop.test/', 'https://www.shop.test/', { inside: true, trusted: true }],
  ['site', 'https://shop.test/', 'https://shop.test:8443/', { inside: false, trusted: false }],
  ['site', 'https://shop.test/', 'https://shop.test.other.test/', { inside: false, trusted: false }],
  ['path', 'https://shop.test/docs/', 'https://shop.test/robots.txt', { inside: false, trusted: true }],
  ['domain', 'https://blog.shop.test/', 'https://cart.shop.test/', { inside: true, trusted: false }],
  ['domain', 'https://one.co.uk/', 'https://two.co.uk/', { inside: false, trusted: false }],
  ['domain', 'https://one.github.io/', 'https://two.github.io/', { inside: false, trusted: false }],
  ['all', 'https://shop.test/', 'https://other.test/', { inside: true, trusted: false }],
])('under scope %s with the seed %s, %s is %j', async (kind, seed, url, expected) => {
  const scope = new Scope(storedSettings({ scope: kind }), await siteRule(kind));
  scope.addRoot(rootOf(seed, kind, 'seed'));
  expect(scope.contains(seed)).toBe(true);
  expect({ inside: scope.contains(url), trusted: scope.trusts(url) }).toEqual(expected);
});
