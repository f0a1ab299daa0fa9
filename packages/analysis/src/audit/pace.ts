import type { LineTable } from '../line-table/line-table.ts';

/** Fetched URLs and errors in equal steps of time. Long breaks between runs are left out. */
export interface Pace {
  stepMs: number;
  steps: { at: number; fetched: number; errors: number }[];
  /** A page that answered 304, or whose site is held, keeps an earlier round's time, so it is in no step. */
  notModified: number;
}

const MAX_STEPS = 90;
const STEPS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600, 86_400];
/** A longer time without a request is a break between runs, and is not drawn. */
const MAX_IDLE_STEPS = 5;

/** The pace of a round that began at `since`, from the times in its lines. So it needs no one to have been watching. */
export function paceOf(index: LineTable, since: number): Pace {
  const times = index.column('fetchedAt');
  const statuses = index.column('status');
  const seconds = new Map<number, Pace['steps'][number]>();
  let notModified = 0;
  for (let line = 0; line < index.count; line++) {
    const time = times.get(line);
    if (time >= 0 && time < since) notModified++;
    if (time < since) continue;
    const at = time - (time % 1000);
    const step = seconds.get(at) ?? { at, fetched: 0, errors: 0 };
    seconds.set(at, step);
    step.fetched++;
    const status = statuses.get(line);
    if (status < 0 || status >= 400) step.errors++;
  }
  return paceOfSeconds([...seconds.values()], notModified);
}

export function paceOfSeconds(seconds: Pace['steps'], notModified: number): Pace {
  const sorted = seconds.toSorted((a, b) => a.at - b.at);
  let pace: Pace = { stepMs: 1000, steps: [], notModified };
  for (const stepS of STEPS_S) {
    pace = { stepMs: stepS * 1000, steps: inSteps(sorted, stepS * 1000), notModified };
    if (pace.steps.length <= MAX_STEPS) break;
  }
  return pace;
}

function inSteps(seconds: Pace['steps'], stepMs: number): Pace['steps'] {
  const steps: Pace['steps'] = [];
  for (const { at: time, fetched, errors } of seconds) {
    const at = time - (time % stepMs);
    const last = steps.at(-1);
    if (last?.at === at) {
      last.fetched += fetched;
      last.errors += errors;
      continue;
    }
    if (last !== undefined) {
      const idleSteps = Math.min((at - last.at) / stepMs - 1, MAX_IDLE_STEPS);
      for (let idle = 1; idle <= idleSteps; idle++) steps.push({ at: last.at + idle * stepMs, fetched: 0, errors: 0 });
    }
    steps.push({ at, fetched, errors });
  }
  return steps;
}
