// The other crawlers, installed when they are first needed.
import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/** Installs a Debian package, unless the file that it brings is there. */
export function fromDebian(name, file) {
  if (existsSync(file)) return file;
  console.error(`Installing ${name} with apt-get.`);
  const apt = (...args) => {
    const [command, ...rest] = [...(process.getuid() === 0 ? [] : ['sudo']), 'apt-get', ...args];
    execFileSync(command, rest, { stdio: ['inherit', 2, 2] });
  };
  apt('update', '-qq');
  apt('install', '-y', '-qq', name);
  return file;
}

export const wget2 = (site, ...more) => [
  fromDebian('wget2', '/usr/bin/wget2'),
  ...'-q -r -l 0 -O /dev/null --max-threads 8'.split(' '),
  ...more,
  ...site.seeds,
];

export function scrapy(site) {
  fromDebian('python3-scrapy', '/usr/bin/scrapy');
  return [
    '/usr/bin/python3',
    '-B',
    '-m',
    'scrapy',
    'runspider',
    here('peers/spider.py'),
    '-a',
    `seed=${site.seeds[0]}`,
  ];
}

export function crawlee(site) {
  const cwd = here('.cache');
  if (!existsSync(`${cwd}/node_modules/@crawlee/cheerio`)) {
    console.error('Installing Crawlee with npm.');
    mkdirSync(cwd, { recursive: true });
    writeFileSync(`${cwd}/package.json`, '{"private":true}');
    execFileSync('npm', ['install', '--prefix', cwd, '--silent', '@crawlee/cheerio@3'], {
      cwd,
      stdio: ['ignore', 2, 2],
    });
  }
  copyFileSync(here('peers/crawlee.mjs'), `${cwd}/crawlee.mjs`);
  return [process.execPath, `${cwd}/crawlee.mjs`, site.seeds[0]];
}
