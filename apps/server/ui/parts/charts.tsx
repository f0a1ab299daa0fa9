import type { JSX } from 'preact';
import type { Pace } from '../../src/api-types.ts';
import { clockTime, counted, grouped, rate, type Tone } from '../format.ts';

/** A young crawl's few bars keep a usual width, and fill the chart as it goes on. */
const MIN_SLOTS = 30;

export function PaceChart({ pace: { stepMs, steps } }: { pace: Pace }): JSX.Element {
  const [first] = steps;
  const last = steps.at(-1);
  if (!first || !last) return <p class="empty">No page has been downloaded.</p>;
  const most = Math.max(...steps.map(({ fetched }) => fetched));
  const peak = `${rate((most * 1000) / stepMs)} pages a second`;
  const slots = Math.max(steps.length, MIN_SLOTS);
  const heightOf = (count: number): number => (count === 0 ? 0 : Math.max((count / most) * 100, 1.5));
  return (
    <>
      <div class="axis">Peak: {peak}</div>
      <svg class="pace" viewBox={`0 0 ${slots} 100`} preserveAspectRatio="none" role="img">
        <title>Pace over time, up to {peak}</title>
        {steps.map(({ at, fetched, errors }, slot) => (
          <g key={at}>
            <title>{`${clockTime(at)}: ${counted(fetched, 'page')}, ${counted(errors, 'error')}`}</title>
            <rect x={slot + 0.1} width={0.8} y={100 - heightOf(fetched)} height={heightOf(fetched)} />
            <rect x={slot + 0.1} width={0.8} y={100 - heightOf(errors)} height={heightOf(errors)} class="bad" />
          </g>
        ))}
      </svg>
      <div class="axis">
        <span>{clockTime(first.at)}</span>
        <span>{clockTime(last.at + (slots - steps.length + 1) * stepMs)}</span>
      </div>
    </>
  );
}

export interface Bar {
  label: string;
  count: number;
  tone: Tone;
  href: string;
}

/** Each bar leads to its rows in the table of pages. */
export function Bars({ bars }: { bars: Bar[] }): JSX.Element {
  if (bars.length === 0) return <p class="empty">Nothing yet.</p>;
  const most = Math.max(...bars.map(({ count }) => count));
  return (
    <div class="bars">
      {bars.map(({ label, count, tone, href }) => (
        <a key={label} href={href} class={tone}>
          <span>{label}</span>
          <i style={{ width: `${(count / most) * 100}%` }} />
          <b>{grouped(count)}</b>
        </a>
      ))}
    </div>
  );
}
