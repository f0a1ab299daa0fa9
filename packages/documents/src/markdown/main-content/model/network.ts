const UNITS_AT_ONCE = 4;

/** A neural network with one hidden layer of rectified units. Their number is a multiple of `UNITS_AT_ONCE`. */
export interface Weights {
  /** For each feature, its weight in each hidden unit. */
  inputs: ArrayLike<number>;
  biases: ArrayLike<number>;
  outputs: ArrayLike<number>;
  outputBias: number;
}

/** Reads a line for each feature, then one for the biases, one for the outputs, and the output's bias. */
export function parseWeights(lines: readonly string[]): Weights {
  const rows = lines.map((line) => line.split(' ').map(Number));
  const [biases = [], outputs = [], [outputBias = 0] = []] = rows.splice(-3);
  return {
    inputs: Float64Array.from(rows.flat()),
    biases: Float64Array.from(biases),
    outputs: Float64Array.from(outputs),
    outputBias,
  };
}

/**
 * Scores the blocks of one page in turn. A block has most of its features in common with the one before it, so the
 * hidden units keep their sums, and only the features that differ are multiplied.
 */
export class Network {
  readonly #weights: Weights;
  readonly #sums: Float64Array;
  readonly #previous: Float64Array;
  /** For each feature that differs: by how much, and where its weights start. */
  readonly #steps: Float64Array;
  readonly #starts: Int32Array;

  constructor(weights: Weights) {
    this.#weights = weights;
    this.#sums = Float64Array.from(weights.biases);
    this.#previous = new Float64Array(weights.inputs.length / weights.biases.length);
    this.#steps = new Float64Array(this.#previous.length);
    this.#starts = new Int32Array(this.#previous.length);
  }

  /** Call this before each page, so that not even rounding depends on the pages before it. */
  reset(): void {
    this.#sums.set(this.#weights.biases);
    this.#previous.fill(0);
  }

  /** The probability that the block with these features is content. */
  predict(row: ArrayLike<number>): number {
    const { outputs, outputBias } = this.#weights;
    const sums = this.#sums;
    const changes = this.#findChanges(row);
    for (let unit = 0; unit < sums.length; unit += UNITS_AT_ONCE) this.#addChanges(unit, changes);
    let sum = outputBias;
    for (let unit = 0; unit < sums.length; unit++) sum += Math.max(0, sums[unit] as number) * (outputs[unit] as number);
    return 1 / (1 + Math.exp(-sum));
  }

  /** Notes how each feature differs from the previous row's, and returns how many do. */
  #findChanges(row: ArrayLike<number>): number {
    const previous = this.#previous;
    const steps = this.#steps;
    const starts = this.#starts;
    const units = this.#sums.length;
    let changes = 0;
    for (let feature = 0; feature < previous.length; feature++) {
      const value = row[feature] as number;
      if (value === previous[feature]) continue;
      steps[changes] = value - (previous[feature] as number);
      starts[changes++] = feature * units;
      previous[feature] = value;
    }
    return changes;
  }

  /** Updates four units from `unit` on. Their sums stay in registers, which is faster than one at a time. */
  #addChanges(unit: number, changes: number): void {
    const { inputs } = this.#weights;
    const steps = this.#steps;
    const starts = this.#starts;
    const sums = this.#sums;
    let first = sums[unit] as number;
    let second = sums[unit + 1] as number;
    let third = sums[unit + 2] as number;
    let fourth = sums[unit + 3] as number;
    for (let change = 0; change < changes; change++) {
      const step = steps[change] as number;
      const at = (starts[change] as number) + unit;
      first += step * (inputs[at] as number);
      second += step * (inputs[at + 1] as number);
      third += step * (inputs[at + 2] as number);
      fourth += step * (inputs[at + 3] as number);
    }
    sums[unit] = first;
    sums[unit + 1] = second;
    sums[unit + 2] = third;
    sums[unit + 3] = fourth;
  }
}
