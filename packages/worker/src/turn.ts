import { randomUUID } from 'node:crypto';
import {
  afterParking,
  Bell,
  type Claim,
  handBack,
  type Lease,
  LOSSES_UNTIL_ALONE,
  PARK_AFTER_MS,
  type Settlement,
} from '@trawl/core';
import { type Errand, runErrand } from './errand.ts';
import { Line } from './line.ts';
import { OutageWatch } from './outage-watch.ts';
import { RobotsDesk } from './robots-desk.ts';
import type { Shift } from './shift.ts';

const RENEW_MS = 1000;
/** The longest that a verdict waits for others to be settled with. */
const SETTLE_MS = 200;
/** How long a turn lasts when other hosts are waiting for one. */
const CROWDED_TURN_MS = 2000;
/** A host that has longer to wait gives up its turn; when others are waiting, much sooner. */
const LONGEST_WAIT_MS = 2500;
const LONGEST_CROWDED_WAIT_MS = 250;
/**
 * Enough leases are held ready to keep the host busy for this long, and for a few trips to the store. With 20 ms, a site
 * that answers in 200 ms was settled two pages at a time, for 2.6 times the Redis time.
 */
const LOOKAHEAD_MS = 200;
/** How long after its pause a host is still listed as throttled, since its pace is still climbing back. */
const SLOWED_MS = 20_000;

/** One worker's turn on one host: claim leases, run their errands, settle the verdicts, and claim more. */
export class Turn {
  /** The host was offered again while this turn was closing. */
  offeredAgain = false;
  readonly line: Line;
  readonly #shift: Shift;
  readonly #errand: Errand;
  readonly #token = randomUUID();
  readonly #bell: Bell;
  #sequence = 0;
  #running = 0;
  #done: Settlement[] = [];
  #doneAt = 0;
  #more = true;
  #alone = false;
  /** The store holds leases for this turn that it never heard of. */
  #unsure = false;

  constructor(shift: Shift, host: string) {
    this.#shift = shift;
    this.#bell = new Bell(shift.clock);
    this.line = new Line(
      shift,
      host,
      (waitMs) => waitMs > (shift.isCrowded() ? LONGEST_CROWDED_WAIT_MS : LONGEST_WAIT_MS),
    );
    const robots = new RobotsDesk(shift, this.line, this.#token);
    this.#errand = { shift, line: this.line, robots, outages: new OutageWatch(shift, this.line) };
  }

  /** There may be new work. */
  poke(): void {
    this.offeredAgain = true;
    this.#bell.ring();
  }

  /** Resolves when the turn holds no lease and has no request open. */
  async run(): Promise<void> {
    const { clock } = this.#shift;
    const { gate } = this.line;
    const beganAt = clock.now();
    try {
      for (let claim = await this.#exchange(); !claim.closed; claim = await this.#exchange()) {
        if (claim.result === 'repeated') gate.drain();
        this.#alone ||= claim.leases.some(({ losses }) => losses >= LOSSES_UNTIL_ALONE);
        for (const lease of claim.leases) this.#begin(lease);
        await this.#untilWorthExchanging(claim);
        if (this.#shift.isCrowded() && this.line.hasSent && clock.now() - beganAt > CROWDED_TURN_MS) gate.drain();
      }
    } finally {
      gate.close();
      while (this.#running > 0) await this.#bell.wait(RENEW_MS);
    }
  }

  #begin(lease: Lease): void {
    this.#running++;
    runErrand(lease, this.#errand)
      .catch((error: unknown) => {
        this.#shift.fail(error);
        return handBack(lease);
      })
      .then((verdict) => {
        this.#running--;
        if (this.#done.push({ lease, verdict }) === 1) this.#doneAt = this.#shift.clock.now();
        if (this.#done.length === 1 || this.#runsLow()) this.#bell.ring();
      });
  }

  async #untilWorthExchanging({ retryInMs }: Claim): Promise<void> {
    const { clock } = this.#shift;
    // A retry that is already due waits for room, which the next verdict makes.
    const latest = clock.now() + (retryInMs > 0 ? Math.min(retryInMs, RENEW_MS) : RENEW_MS);
    for (;;) {
      const waitMs = (this.#done.length > 0 ? Math.min(latest, this.#doneAt + SETTLE_MS) : latest) - clock.now();
      if (waitMs <= 0 || this.#runsLow() || this.offeredAgain) break;
      await this.#bell.wait(waitMs);
    }
    this.line.gate.keepAlive();
    this.#errand.outages.review();
  }

  #runsLow(): boolean {
    if (this.#running === 0) return true;
    if (this.#done.length === 0 || !this.#more) return false;
    const { gate } = this.line;
    // In a full pool, a place that finds no lease ready goes to another host for a whole request.
    const isLow = gate.waiting <= this.#lookahead() / 2 || (gate.waiting <= gate.open && gate.lacksPlace);
    return isLow && this.#want() > 0;
  }

  #lookahead(): number {
    const { limit, intervalMs, tripMs } = this.line.gate.permits;
    const gapMs = Math.max(intervalMs, this.line.meanMs / limit);
    return Math.min(limit, Math.ceil((LOOKAHEAD_MS + 4 * tripMs) / gapMs));
  }

  /** Never more than twice what may be open, which bounds what a killed worker leaves to be fetched again. */
  #want(): number {
    const { gate } = this.line;
    if (gate.draining || (this.#alone && this.#running > 0)) return 0;
    const { limit, intervalMs } = gate.permits;
    const open = intervalMs === 0 ? limit : Math.min(limit, gate.open + 1);
    return Math.max(0, open + this.#lookahead() - this.#running);
  }

  async #exchange(): Promise<Claim> {
    const { view, clock, observer, signal } = this.#shift;
    const { host, gate, memory } = this.line;
    const park = memory.answered && this.line.troubled && gate.permits.health.troubleMs >= PARK_AFTER_MS;
    if (signal.aborted) gate.close();
    else if (park) gate.drain();
    const throttledMs = this.line.troubled ? Math.ceil(gate.permits.pausedMs) + SLOWED_MS : this.#slowMs();
    const settlements = this.#done;
    const release = this.#unsure && this.#running === 0;
    this.#done = [];
    this.line.troubled = false;
    this.offeredAgain = false;
    if (this.#running === 0) this.#alone = false;

    const askedAt = clock.now();
    const { siteOf } = view.scope;
    const claim = await view.crawl.frontier.exchange({
      ...{ token: this.#token, sequence: ++this.#sequence, host, site: siteOf(host), siteOf, settlements },
      ...{ want: this.#want(), restMs: Math.floor(gate.restMs), answered: memory.answered, release, throttledMs, park },
    });
    observer?.storeCalled(clock.now() - askedAt);
    observer?.settled(claim.counts);
    memory.answered ||= claim.answered;
    this.#more = claim.more;
    this.#unsure ||= claim.result === 'repeated';
    if (park) await this.#notePark();
    await view.observe(claim.control, askedAt);
    if (view.stopped) gate.close();
    if (claim.sweep) this.#shift.sweepSoon();
    return claim;
  }

  /** A host that gets under one request a minute is listed as throttled, so that alerts can tell it from a stall. */
  #slowMs(): number | undefined {
    const { permits, restMs } = this.line.gate;
    return permits.intervalMs > 60_000 ? Math.ceil(restMs) + SLOWED_MS : undefined;
  }

  async #notePark(): Promise<void> {
    const { host, gate } = this.line;
    this.#shift.parts.log(
      'warn',
      `${host} has been down or refusing for ten minutes, so its URLs wait for the next run.`,
      { host },
    );
    await gate.permits.update(afterParking);
  }
}
