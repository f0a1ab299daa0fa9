import { availableParallelism, cpus } from 'node:os';

const WINDOW_MS = 2000;
/** A new thread spends seconds of CPU on compiling its code, which only a backlog that lasts repays. */
const MIN_SPARE_WINDOWS = 5;
/** With less than this much of a core to spare, another thread would only take turns with the rest. */
const MIN_SPARE_CORES = 0.6;

/** In milliseconds since some start. */
export interface CoreTimes {
  wall: number;
  /** What this process has left unused of the cores that it may use. */
  unused: number;
  /** What all processes have left unused of the machine's. */
  idle: number;
}

function readCoreTimes(): CoreTimes {
  const wall = performance.now();
  const { user, system } = process.cpuUsage();
  const unused = availableParallelism() * wall - (user + system) / 1000;
  // Some systems list no cores.
  const cores = cpus();
  return { wall, unused, idle: cores.length > 0 ? cores.reduce((sum, { times }) => sum + times.idle, 0) : unused };
}

/** Measures how much of the machine is free for this process, for as long as it keeps being asked. */
export class CoreGauge {
  readonly #read: () => CoreTimes;
  #last: CoreTimes = { wall: Number.NEGATIVE_INFINITY, unused: 0, idle: 0 };
  #spareWindows = 0;

  constructor(read = readCoreTimes) {
    this.#read = read;
  }

  /** True once most of a core has been free for several windows in a row. Then it starts to count again. */
  hasSpareCore(now = performance.now()): boolean {
    const last = this.#last;
    if (now - last.wall < WINDOW_MS) return false;
    this.#last = this.#read();
    const { wall, unused, idle } = this.#last;
    const elapsedMs = wall - last.wall;
    const spareCores = Math.min(unused - last.unused, idle - last.idle) / elapsedMs;
    // A much longer window had times without work, which say nothing.
    const isSpare = elapsedMs <= 2 * WINDOW_MS && spareCores >= MIN_SPARE_CORES;
    this.#spareWindows = isSpare ? this.#spareWindows + 1 : 0;
    if (this.#spareWindows < MIN_SPARE_WINDOWS) return false;
    this.#spareWindows = 0;
    return true;
  }
}
