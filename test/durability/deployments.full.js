import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { freePort } from '../support/processes.js';
import { ownRedis } from '../support/redis.js';
import { ownCluster, ownSentinel } from '../support/redis-groups.js';
import { sideBySide } from '../support/side-by-side.js';
import { project } from '../support/trawl.js';
import { expectCalm, expectWhole, gatedSite, until } from './checks.js';

const SECRET = 'hunter2@/x';
const IN_URL = encodeURIComponent(SECRET);
const pem = (name) => fileURLToPath(new URL(`certificates/${name}.pem`, import.meta.url));

function expectDiscreet(ending, exitCode, ...files) {
  expectCalm(ending, exitCode);
  expect([ending.stdout, ending.stderr, ...files].join()).not.toContain('hunter2');
}

async function expectCrawls(url) {
  const [site, crawl] = [await gatedSite(30), project(['--redis', url])];
  // A limited rate, so that the pacer's keys and scripts are used too.
  const ending = await crawl.crawl(site.url, '-v', '--rate', 200);
  expectDiscreet(ending, 0, crawl.read('report.json'), crawl.read('report.html'));
  expectWhole(crawl, site);
  return crawl;
}

async function expectRefusal(url, words) {
  const ending = await project(['--redis', url]).run('status');
  expectDiscreet(ending, 1);
  expect(ending.stderr).toContain(words);
}

sideBySide({
  async 'Redis with a password, over TLS'() {
    const [port, certificate] = [await freePort(), pem('loopback')];
    await ownRedis([
      ...['--requirepass', SECRET, '--tls-port', port, '--tls-auth-clients', 'no'],
      ...['--tls-cert-file', certificate, '--tls-key-file', pem('test-only-key')],
    ]);
    const trusted = `127.0.0.1:${port}?ca=${encodeURIComponent(certificate)}`;
    await expectCrawls(`rediss://:${IN_URL}@${trusted}`);
    await expectRefusal(`rediss://:${IN_URL}-wrong@${trusted}`, 'refused the user or password');
    await expectRefusal(`rediss://:${IN_URL}@127.0.0.1:${port}`, 'Add ?ca=FILE');
  },

  async 'an ACL user with the documented rights, and one without them'() {
    const redis = await ownRedis();
    const rights = ['+@all', '-@dangerous', '+info'];
    await redis.call('ACL', 'SETUSER', 'crawler', 'on', `>${SECRET}`, '~trawl:*', ...rights);
    await redis.call('ACL', 'SETUSER', 'other', 'on', `>${SECRET}`, '~other:*', ...rights);
    const crawl = await expectCrawls(`redis://crawler:${IN_URL}@127.0.0.1:${redis.port}/2`);
    expectDiscreet(await crawl.run('rm'), 0);
    expect(await redis.call('ACL', 'LOG')).toEqual([]);
    await expectRefusal(`redis://other:${IN_URL}@127.0.0.1:${redis.port}`, '~trawl:* +@all -@dangerous +info');
  },

  async 'Sentinel, with a failover in mid-crawl'() {
    const [{ master, replica, url }, site] = [await ownSentinel(), await gatedSite(200, 80)];
    const crawl = project(['--redis', url]);
    const run = crawl.start(site.url);
    await site.held();
    await until(async () => (await master.call('WAIT', 1, 100)) && replica.call('HLEN', 'trawl:crawls'));
    await master.kill();
    site.goOn();
    expectCalm(await run.done);
    expect(run.stderr.match(/Lost Redis/g)).toHaveLength(1);
    expectWhole(crawl, site);
  },

  async 'a Cluster, through the restart of its nodes, and rm there'() {
    const [{ nodes, url }, site] = [await ownCluster(), await gatedSite(200, 80)];
    const crawl = project(['--redis', url]);
    const keys = async () => (await Promise.all(nodes.map((node) => node.call('KEYS', `*${crawl.name}*`)))).flat();
    const run = crawl.start(site.url, '--rate', 1000);
    await site.held();
    for (const node of nodes) {
      await node.kill();
      await node.start();
    }
    site.goOn();
    expectCalm(await run.done);
    expectWhole(crawl, site);
    expect(await keys()).not.toEqual([]);
    // One node's plain URL is enough.
    expectCalm(await project(['--redis', nodes[0].url], crawl.name).run('rm'));
    expect(await keys()).toEqual([]);
  },
});
