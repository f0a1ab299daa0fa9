import { test } from 'vitest';

/**
 * One test for each scenario, all run at once so that their waits overlap. `test.concurrent` cannot do it, because
 * the harness cleans up through `onTestFinished`, which knows only one current test; so the first test runs them all.
 * SCENARIO=TEXT runs only those whose names hold the text.
 */
export function sideBySide(scenarios, timeoutMs = 120_000) {
  const chosen = Object.entries(scenarios).filter(([name]) => name.includes(process.env.SCENARIO ?? ''));
  let endings;
  chosen.forEach(([name], index) => {
    test(name, { timeout: timeoutMs }, async () => {
      endings ??= Promise.allSettled(chosen.map(([, scenario]) => scenario()));
      const ending = (await endings)[index];
      if (ending.status === 'rejected') throw ending.reason;
    });
  });
}
