import { defineConfig } from 'vitest/config';
import quick from '../vitest.config.js';

// Whole-system tests run one file at a time, since each starts a fleet that wants every core.
export default defineConfig({
  ...quick,
  test: { ...quick.test, include: ['test/**/*.full.js'], maxWorkers: 1, testTimeout: 180_000 },
});
