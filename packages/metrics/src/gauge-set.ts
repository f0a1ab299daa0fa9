import { Gauge, Registry } from 'prom-client';

/** Gauges for one crawl at one moment. They are built anew for each use, so none can go stale. */
export class GaugeSet extends Registry {
  readonly #crawl: string;

  constructor(crawl: string) {
    super();
    this.#crawl = crawl;
  }

  one(name: string, help: string, value: number): void {
    new Gauge({ name, help, labelNames: ['crawl'], registers: [this] }).set({ crawl: this.#crawl }, value);
  }

  each(name: string, help: string, label: string, values: Record<string, number>): void {
    const gauge = new Gauge({ name, help, labelNames: ['crawl', label], registers: [this] });
    for (const [key, value] of Object.entries(values)) gauge.set({ crawl: this.#crawl, [label]: key }, value);
  }
}
