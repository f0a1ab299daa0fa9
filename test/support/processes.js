import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { accessSync, constants, mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { onTestFinished } from 'vitest';

/** A folder that is deleted when the test ends. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'trawl-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await new Promise((closed) => server.close(closed));
  return port;
}

export function onPath(...names) {
  for (const folder of process.env.PATH.split(delimiter)) {
    for (const name of names) {
      try {
        accessSync(join(folder, name), constants.X_OK);
        return join(folder, name);
      } catch {}
    }
  }
  throw new Error(`${names.join(' or ')} is not on PATH. "npm test" installs it.`);
}

/** Starts a process and gathers its output. `done` resolves to `{ code, signal, stdout, stderr }`. */
export function launch(command, args, { input, ...options } = {}) {
  const child = spawn(command, args, options);
  const run = { child, stdout: '', stderr: '', kill: (signal) => child.kill(signal) };
  for (const stream of ['stdout', 'stderr']) {
    child[stream].setEncoding('utf8').on('data', (text) => {
      run[stream] += text;
    });
  }
  child.stdin.on('error', () => {}).end(input);
  run.done = once(child, 'close').then(([code, signal]) => ({ code, signal, stdout: run.stdout, stderr: run.stderr }));
  return run;
}
