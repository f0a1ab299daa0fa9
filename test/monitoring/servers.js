import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { parse, stringify } from 'yaml';
import { freePort, launch, onPath, scratch } from '../support/processes.js';

export const inRepository = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
export const readText = (path) => readFileSync(inRepository(path), 'utf8');

/** 0 while nothing answers. */
export const statusOf = (url) =>
  fetch(url).then(
    (reply) => reply.text().then(() => reply.status),
    () => 0,
  );

async function start(program, args) {
  const address = `127.0.0.1:${await freePort()}`;
  const server = launch(program, [`--web.listen-address=${address}`, ...args]);
  const stop = async () => {
    server.kill('SIGKILL');
    await server.done;
  };
  onTestFinished(stop);
  await expect.poll(() => statusOf(`http://${address}/-/ready`)).toBe(200);
  return { address, origin: `http://${address}`, stop };
}

export function startPushgateway() {
  // Debian renames the program, and gives it a file to persist to by default.
  return start(onPath('prometheus-pushgateway', 'pushgateway'), ['--persistence.file=']);
}

/** Runs infra/prometheus as it is shipped, but faster, and with the given addresses in the place of Docker's DNS. */
export async function startPrometheus(targetsByJob) {
  const folder = scratch();
  const config = parse(readText('infra/prometheus/prometheus.yml'));
  config.global = { scrape_interval: '250ms', evaluation_interval: '250ms' };
  config.rule_files = config.rule_files.map((file) => inRepository(`infra/prometheus/${file}`));
  for (const job of config.scrape_configs) {
    delete job.dns_sd_configs;
    job.static_configs = [{ targets: targetsByJob[job.job_name] }];
  }
  writeFileSync(join(folder, 'prometheus.yml'), stringify(config));
  const { origin } = await start(onPath('prometheus'), [
    `--config.file=${join(folder, 'prometheus.yml')}`,
    `--storage.tsdb.path=${join(folder, 'data')}`,
  ]);
  async function ask(path, parameters) {
    const reply = await (await fetch(`${origin}/api/v1/${path}?${new URLSearchParams(parameters)}`)).json();
    if (reply.status !== 'success') throw new Error(`${JSON.stringify(parameters)}: ${reply.error}`);
    return reply.data;
  }
  return { ask, query: async (query) => (await ask('query', { query })).result };
}
