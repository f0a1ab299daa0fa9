import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { freePort, scratch } from '../support/processes.js';
import { serveSite } from '../support/site.js';
import { trawl } from '../support/trawl.js';

const FILES = {
  'blank.yaml': '',
  'nul.yaml': '\0'.repeat(4096),
  'colon.yaml': 'user ann secret: x',
  'typo.yaml': 'dept: 3',
  'torn.json': '{"depth": ',
  'empty.txt': '# none\n',
  'empty.mjs': '',
  'quoted.txt': '"127.0.0.1"\t"FALSE"\t"/"\t"FALSE"\t"0"\t"sid"\t"secret"\n',
  'hostless.txt': '\tFALSE\t/\tFALSE\t0\tsid\tsecret\n',
};

// SITE is a running site, and CLOSED a port on which nothing listens.
test.each([
  ['crawl', 2, /needs somewhere to start/],
  ['crawl ftp://127.0.0.1/', 2, /not an http or https URL/],
  ['crawl http://ann:secret@[bad', 2, /not an http or https URL/],
  ['crawll', 2, /Unknown command 'crawll'\. Did you mean crawl/],
  ['SITE --max-page 3', 2, /Unknown option '--max-page'\. Did you mean --max-pages/],
  ['SITE --usr=ann:secret', 2, /Unknown option '--usr'/],
  ['SITE --depth', 2, /--depth .* missing/],
  ['SITE --depth two', 2, /--depth must be a whole number/],
  ['SITE --rate 0', 2, /--rate must be a rate above 0/],
  ['SITE --exclude (', 2, /--exclude must be a regular expression/],
  ['SITE -H secret', 2, /--header must be a header written as/],
  ['SITE --extract name=h1[', 2, /h1\[/],
  ['SITE --name ../up', 2, /cannot be a crawl's name/],
  ['SITE --name docs@2', 2, /"docs@2" names a round/],
  ['SITE --config typo.yaml', 2, /"dept" in typo.yaml is not a setting/],
  ['SITE --config torn.json', 2, /not valid JSON at line 1/],
  ['SITE --cookies absent.txt', 2, /absent.txt/],
  ['SITE --cookies sid=secret', 2, /--cookies names no file.*-H 'Cookie: /],
  ['SITE --cookies quoted.txt', 2, /quoted.txt is not a cookie file.*no quotes/],
  ['SITE --cookies hostless.txt', 2, /--cookies file has no cookie/],
  ['SITE -uann:secret', 2, /Unknown option '-u'/],
  ['SITE -H Authorization: Bearer secret', 2, /Put all of it in quotes/],
  ['SITE --config {"user":"ann:secret"}', 2, /Cannot read the config file/],
  ['SITE --config colon.yaml', 2, /"user ..." in colon.yaml is not a setting/],
  ['SITE --config blank.yaml', 2, /config file blank.yaml is empty/],
  ['SITE --config nul.yaml', 2, /config file nul.yaml is empty/],
  ['SITE --handler empty.mjs', 2, /empty.mjs/],
  ['crawl --seeds empty.txt', 2, /no URL/],
  ['SITE --workers 0', 2, /Add --redis/],
  ['SITE --redis http://:secret@127.0.0.1', 2, /--redis must be a URL/],
  ['SITE --redis redis://:secret@127.0.0.1:CLOSED', 1, /Cannot reach Redis at 127.0.0.1:\d+ \(connection refused\)/],
  ['SITE --dir empty.txt/crawls', 1, /Cannot write to .*empty.txt/],
  ['resume nothing', 2, /no crawl named "nothing"/],
  ['rm --older-than 7', 2, /needs a unit, such as 7d/],
  ['worker', 2, /Add --redis/],
])('trawl %s exits %i with one line, and touches nothing', async (line, exitCode, message) => {
  const [site, cwd] = [await serveSite({}), scratch()];
  for (const [name, text] of Object.entries(FILES)) writeFileSync(join(cwd, name), text);
  const words = line.replace('SITE', site.url).replace('CLOSED', await freePort());
  const { code, stdout, stderr } = await trawl(words.split(' '), { cwd });
  expect(stderr).toMatch(message);
  expect(stderr).toMatch(/^trawl: .*[.?]\n$/);
  expect(stderr).not.toContain('secret');
  expect({ code, stdout, requests: site.log }).toEqual({ code: exitCode, stdout: '', requests: [] });
  expect(readdirSync(cwd).sort()).toEqual(Object.keys(FILES).sort());
});
