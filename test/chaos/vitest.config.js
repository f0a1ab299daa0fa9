import { defineConfig } from 'vitest/config';
import base from '../../vitest.config.js';

export default defineConfig({
  ...base,
  test: {
    ...base.test,
    include: ['test/chaos/*.chaos.js', 'test/stores/simulation.test.js'],
    reporters: ['verbose'],
    env: {
      SIMULATION_RUNS: process.env.SIMULATION_RUNS ?? '500',
      SIMULATION_SEED: process.env.SIMULATION_SEED ?? String(Date.now() % 2 ** 31),
    },
  },
});
