import { readFileSync } from 'node:fs';
import { defineConfig } from 'vitest/config';
import { assemblyScriptForVite } from './scripts/assemblyscript.mjs';

const luaAsText = {
  name: 'lua-as-text',
  load: (id) => (id.endsWith('.lua') ? `export default ${JSON.stringify(readFileSync(id, 'utf8'))};` : undefined),
};

export default defineConfig({
  plugins: [luaAsText, assemblyScriptForVite],
  test: {
    include: ['test/**/*.test.js'],
    // The default leaves a core free, which on two cores runs the files one by one.
    maxWorkers: '100%',
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 30_000, interval: 25 } },
  },
});
