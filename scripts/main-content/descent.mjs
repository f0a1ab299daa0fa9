// Trains the network by gradient descent (AdamW) on the logistic loss. The same examples always give the same weights.
export const DEFAULTS = { units: 24, steps: 1500, batch: 256, rate: 0.004, decay: 0.6, dropout: 0.15 };

/** No block counts for more than this, or a page of a few wrongly labelled blocks would weigh as much as many pages. */
const MAX_WEIGHT = 0.5;

/** Weights in the form that `Network` reads. A label is the probability that its row is content. */
export function train({ rows, labels, weights }, options = DEFAULTS) {
  const { units, steps, batch, dropout } = options;
  const width = rows[0].length;
  const random = seededRandom(options.seed ?? 1);
  const draw = sampler(weights, random);
  const scaling = scalingOf(rows);
  const noise = (size, spread) => Float64Array.from({ length: size }, () => (random() - 0.5) * spread);
  const model = {
    inputs: parameter(noise(width * units, 0.17)),
    biases: parameter(new Float64Array(units)),
    outputs: parameter(noise(units, 0.35)),
    outputBias: parameter(new Float64Array(1)),
  };
  const input = new Float64Array(width);
  const hidden = new Float64Array(units);
  for (let step = 0; step < steps; step++) {
    for (let count = 0; count < batch; count++) {
      const index = draw();
      const row = rows[index];
      for (let feature = 0; feature < width; feature++) {
        const standard = (row[feature] - scaling.means[feature]) / scaling.spreads[feature];
        // Leaving features out at random keeps the network from leaning on any one of them.
        input[feature] = random() < dropout ? 0 : standard / (1 - dropout);
      }
      addGradients(model, input, hidden, labels[index]);
    }
    for (const part of Object.values(model)) descend(part, step, options);
  }
  return forRawFeatures(model, scaling);
}

function seededRandom(seed) {
  let state = Math.imul(seed, 0x9e3779b1);
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}

/** Draws indexes in proportion to their weights. */
function sampler(weights, random) {
  let total = 0;
  const ends = Float64Array.from(weights, (weight) => {
    total += Math.min(weight, MAX_WEIGHT);
    return total;
  });
  return () => {
    const point = random() * total;
    let low = 0;
    let high = ends.length - 1;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (ends[middle] > point) high = middle;
      else low = middle + 1;
    }
    return low;
  };
}

/** Each feature's mean and spread. The spread has a floor, so that a rare feature is not blown up. */
function scalingOf(rows) {
  const sums = new Float64Array(rows[0].length);
  const squares = new Float64Array(sums.length);
  for (const row of rows) {
    for (let feature = 0; feature < sums.length; feature++) {
      sums[feature] += row[feature];
      squares[feature] += row[feature] ** 2;
    }
  }
  const means = sums.map((sum) => sum / rows.length);
  const spreads = means.map(
    (mean, feature) => Math.sqrt(Math.max(0, squares[feature] / rows.length - mean ** 2)) + 0.1,
  );
  return { means, spreads };
}

function parameter(values) {
  const zeros = () => new Float64Array(values.length);
  return { values, gradient: zeros(), momentum: zeros(), variance: zeros() };
}

/** Adds one example's gradients. The weights of a hidden unit lie side by side in `inputs`. */
function addGradients({ inputs, biases, outputs, outputBias }, input, hidden, label) {
  const width = input.length;
  const { values, gradient } = inputs;
  let margin = outputBias.values[0];
  for (let unit = 0; unit < hidden.length; unit++) {
    let sum = biases.values[unit];
    for (let feature = 0, at = unit * width; feature < width; feature++) sum += input[feature] * values[at++];
    hidden[unit] = Math.max(0, sum);
    margin += hidden[unit] * outputs.values[unit];
  }
  const error = 1 / (1 + Math.exp(-margin)) - label;
  outputBias.gradient[0] += error;
  for (let unit = 0; unit < hidden.length; unit++) {
    if (hidden[unit] === 0) continue;
    const slope = error * outputs.values[unit];
    outputs.gradient[unit] += error * hidden[unit];
    biases.gradient[unit] += slope;
    for (let feature = 0, at = unit * width; feature < width; feature++) gradient[at++] += slope * input[feature];
  }
}

function descend({ values, gradient, momentum, variance }, step, { rate, steps, decay }) {
  const stride = rate * (1 - step / steps);
  const correction = 1 - 0.99 ** (step + 1);
  for (let index = 0; index < values.length; index++) {
    momentum[index] = 0.9 * momentum[index] + 0.1 * gradient[index];
    variance[index] = 0.99 * variance[index] + 0.01 * gradient[index] ** 2;
    values[index] -=
      stride * (momentum[index] / (Math.sqrt(variance[index] / correction) + 1e-6) + decay * values[index]);
  }
  gradient.fill(0);
}

/** Folds the scaling into the weights, so that a crawl can use the features as they are, and rounds them. */
function forRawFeatures({ inputs, biases, outputs, outputBias }, { means, spreads }) {
  const round = (value) => Number(value.toFixed(4));
  const byFeature = Array.from(spreads, (spread, feature) =>
    Array.from(biases.values, (_, unit) => round(inputs.values[unit * spreads.length + feature] / spread)),
  );
  const shiftOf = (unit) => byFeature.reduce((sum, weights, feature) => sum + weights[unit] * means[feature], 0);
  return {
    inputs: byFeature.flat(),
    biases: Array.from(biases.values, (bias, unit) => round(bias - shiftOf(unit))),
    outputs: Array.from(outputs.values, round),
    outputBias: round(outputBias.values[0]),
  };
}
