// The rows that a scenario gives: [what, figure, target, whether it is met].
export const round = (number) => Number(number.toPrecision(3)).toLocaleString('en');
export const figure = (what, value, unit) => [what, `${round(value)} ${unit}`];
export const atLeast = (what, value, least, unit) => [
  ...figure(what, value, unit),
  `at least ${least}`,
  value >= least,
];
export const atMost = (what, value, most, unit) =>
  most === undefined ? figure(what, value, unit) : [...figure(what, value, unit), `at most ${most}`, value <= most];
export const pace = (what, run) => [
  what,
  `${round(run.pace)} pages/s, ${round((run.cpuSeconds * 1e6) / run.pages)} µs of CPU a page`,
];
