import { findSymptoms } from '@trawl/analysis/symptoms/index';
import {
  type BlobStore,
  type Clock,
  hasRoundEnded,
  type Log,
  type Member,
  type Plan,
  type Progress,
  type Report,
  SeedsLostError,
  type Snapshot,
  type StoredCrawl,
  type Symptoms,
  Wakeup,
  writesByShard,
} from '@trawl/core';
import {
  Collector,
  type Dataset,
  type FolderLock,
  flushLogs,
  Mirror,
  makeFolder,
  removeDrafts,
  removeLostParts,
} from '@trawl/dataset';
import { type Concluded, type ConcludeOptions, concludeRound, writeReports } from './conclude.ts';
import { type Ending, exitCodeOf, failuresOf } from './ending.ts';
import { progressOf } from './progress.ts';

/** Each look costs every shard some calls, so a crawl of many shards is looked at less often. */
const TICK_MS_PER_SHARD = 200;
const MAX_TICK_MS = 1000;
const SWEEP_MS = 1000;
/** Each copy costs a bucket two PUTs, so the time between two grows with the run, up to a minute. */
const MIN_MIRROR_MS = 3000;
const MAX_MIRROR_MS = 60_000;
/** Redis holds results until they are copied, so this many bytes of them do not wait for more than `MIN_MIRROR_MS`. */
const MIRROR_BYTES = 16 * 1024 * 1024;
const SYMPTOMS_MS = 5000;

export interface ReporterParts extends ConcludeOptions {
  id: string;
  clock: Clock;
  log: Log;
  /** If this process is the one that keeps it up to date. */
  dataset?: Dataset;
  /** Where shards' writers put their parts. */
  output?: BlobStore;
  /** `bytes` of pages.jsonl are whole lines. */
  onProgress?(progress: Progress, bytes: number): void | Promise<void>;
  /** pages.jsonl was cut back in mid-run, because the store had lost its last writes. */
  onCut?(bytes: number): void;
}

/** Visits and counters in, files out. */
export class Reporter {
  readonly #crawl: StoredCrawl;
  readonly #plan: Plan;
  /** Where the answers are collected. */
  readonly folder: string;
  readonly #collector: Collector;
  readonly #parts: ReporterParts;
  readonly #wakeup: Wakeup;
  #mirror: Mirror | undefined;
  /** The last reading that every shard answered. */
  #snapshot: Snapshot | undefined;
  #symptoms: Symptoms | undefined;
  #symptomsAt: number;
  #mirroredAt = Number.NEGATIVE_INFINITY;
  #mirroredBytes = 0;
  #firstMirroredAt: number | undefined;

  static async open(
    crawl: StoredCrawl,
    plan: Plan,
    folder: string,
    lock: FolderLock,
    parts: ReporterParts,
  ): Promise<Reporter> {
    makeFolder(folder);
    removeDrafts(folder);
    // A plain crawl in a folder has no history to keep, so pages.jsonl is the only copy of its lines.
    const { dataset } = parts;
    const hasCopy = plan.output !== undefined || plan.hashesText || dataset?.manifest.cursor !== undefined;
    const mirror = dataset && hasCopy ? await Mirror.open(dataset, folder) : undefined;
    const collector = await Collector.open(crawl, folder, lock, mirror);
    const reporter = new Reporter(crawl, plan, folder, collector, parts);
    reporter.#mirror = mirror;
    return reporter;
  }

  private constructor(crawl: StoredCrawl, plan: Plan, folder: string, collector: Collector, parts: ReporterParts) {
    this.#crawl = crawl;
    this.#plan = plan;
    this.folder = folder;
    this.#collector = collector;
    this.#parts = parts;
    collector.onCut = parts.onCut;
    this.#wakeup = new Wakeup(parts.clock);
    this.#symptomsAt = parts.clock.now();
  }

  /** The run may have ended. */
  lookNow(): void {
    this.#wakeup.wake();
  }

  /**
   * Collects until the frontier drains, or a stop leaves no request under way, or `signal` aborts.
   * A caller that has `sealed` the crawl is told if the store forgets that, since nobody else would seal it again.
   */
  async follow(signal: AbortSignal, sealed = false): Promise<void> {
    const { frontier } = this.#crawl;
    const member: Member = { id: this.#parts.id, role: 'coordinator' };
    const tickMs = Math.min(MAX_TICK_MS, TICK_MS_PER_SHARD * this.#crawl.shards.length);
    const ticksPerSweep = Math.floor(SWEEP_MS / tickMs);
    signal.addEventListener('abort', () => this.lookNow(), { once: true });
    try {
      for (let tick = 0; !signal.aborted; tick++) {
        if (tick % ticksPerSweep === 0) await frontier.attend(member);
        const snapshot = await this.#collect({ isLast: false });
        if (sealed && !snapshot.sealed) throw new SeedsLostError(this.#crawl.name);
        if (snapshot.ended) break;
        await this.#wakeup.wait(tickMs);
      }
    } catch (error) {
      // Else the report of this fault would say `running`.
      await frontier.leave(member).catch(() => {});
      throw error;
    }
    await frontier.leave(member);
  }

  /** The counters are read first, so that the last time, the file has at least the lines that they count. */
  async #collect({ isLast }: { isLast: boolean }): Promise<Snapshot> {
    const { id, clock, dataset, output } = this.#parts;
    const partial = !isLast && this.#crawl.shards.length > 1 && this.#snapshot !== undefined;
    const reading = await this.#crawl.frontier.snapshot({ partial });
    // While a node is down the others' lines are collected, and the figures stand still rather than fall.
    const snapshot = (reading.awayShards && this.#snapshot) || reading;
    this.#snapshot = snapshot;
    const hasOnlyCopy = this.#mirror === undefined && this.#plan.output === undefined && !this.#plan.baseline?.staged;
    const waitsForWriters = writesByShard(this.#plan) && (!isLast || dataset !== undefined);
    if (waitsForWriters && isLast && dataset !== undefined) {
      const isLaterRound = this.#plan.baseline?.staged === true;
      await flushLogs(this.#crawl, { id, clock, blobs: dataset.blobs, isLaterRound });
    }
    await this.#collector.collect({
      trim: this.#plan.settings.trimResults && hasOnlyCopy,
      output,
      waitsForWriters,
      partial,
    });
    if (this.#isMirrorDue()) await this.#mirrorPages({ partial });
    const progress = progressOf(this.#crawl.name, this.#plan, snapshot);
    if (this.#parts.clock.now() - this.#symptomsAt >= SYMPTOMS_MS) await this.#findSymptoms(progress, snapshot);
    await this.#parts.onProgress?.({ ...progress, symptoms: this.#symptoms }, this.#collector.bytes);
    return snapshot;
  }

  async finish(): Promise<Ending> {
    const { settings } = this.#plan;
    const snapshot = await this.#collect({ isLast: true });
    const progress = progressOf(this.#crawl.name, this.#plan, snapshot);
    const { dataset } = this.#parts;
    const symptoms = await this.#findSymptoms(progress, snapshot);
    await this.#mirrorPages();
    if (dataset !== undefined && writesByShard(this.#plan)) await removeLostParts(this.#crawl, dataset);
    const { report, ...concluded } = await this.#conclude(progress.report);
    const failures = failuresOf(settings.failOn, { ...progress, report }, concluded.audit);
    const ending = {
      ...concluded,
      progress: { ...progress, report, symptoms },
      settings,
      isKept: dataset !== undefined,
      output: this.#plan.output === undefined ? undefined : dataset?.blobs.location,
      failures,
    };
    return { ...ending, exitCode: exitCodeOf(ending, snapshot) };
  }

  async #conclude(counted: Report): Promise<Concluded> {
    const { dataset } = this.#parts;
    if (dataset === undefined) return writeReports(this.folder, this.#plan, counted, this.#parts);
    const { frontier, baseline } = this.#crawl;
    // `trawl set` may have excluded URLs since the run began.
    const plan = { ...this.#plan, addedExcludes: (await frontier.plan()).addedExcludes };
    const parkedHosts = counted.stoppedBy === 'host-down' ? (await frontier.hosts()).parked : [];
    const round = { answers: this.folder, counted, settings: { plan, parkedHosts } };
    const concluded = await concludeRound(dataset, round, this.#parts);
    if (hasRoundEnded(counted) && plan.baseline !== undefined) await baseline?.clear();
    return concluded;
  }

  close(): void {
    this.#collector.close();
  }

  async #findSymptoms({ report }: Progress, { counts }: Snapshot): Promise<Symptoms> {
    // `trawl set` may have excluded a swamp since the run began.
    const plan = await this.#crawl.frontier.plan();
    this.#symptoms = findSymptoms(this.folder, this.#collector.bytes, plan, report, counts);
    this.#symptomsAt = this.#parts.clock.now();
    return this.#symptoms;
  }

  #isMirrorDue(): boolean {
    const now = this.#parts.clock.now();
    this.#firstMirroredAt ??= now;
    const hasMuch = this.#collector.bytes - this.#mirroredBytes >= MIRROR_BYTES;
    const waitMs = hasMuch ? 0 : Math.min((now - this.#firstMirroredAt) / 20, MAX_MIRROR_MS);
    return now - this.#mirroredAt >= Math.max(waitMs, MIN_MIRROR_MS);
  }

  /** The store frees results only once the dataset has them, since the folder may go with its machine. */
  async #mirrorPages({ partial = false } = {}): Promise<void> {
    if (this.#mirror === undefined) return;
    await this.#mirror.store(this.#collector.bytes);
    if (this.#plan.settings.trimResults)
      await this.#collector.trim(this.#parts.dataset?.blobs.location ?? '', { partial });
    this.#mirroredAt = this.#parts.clock.now();
    this.#mirroredBytes = this.#collector.bytes;
  }
}
