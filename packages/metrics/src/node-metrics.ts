import { collectDefaultMetrics, Registry } from 'prom-client';

// Gauges with a counter's suffix, which promtool refuses. Each is the sum of a gauge that stays.
const MISNAMED = ['nodejs_active_handles_total', 'nodejs_active_requests_total', 'nodejs_active_resources_total'];

let registry: Registry | undefined;

/** Node's own figures. There is one set for the process, because prom-client cannot stop its monitors. */
export function nodeMetrics(): Registry {
  if (registry) return registry;
  registry = new Registry();
  collectDefaultMetrics({ register: registry });
  for (const name of MISNAMED) registry.removeSingleMetric(name);
  return registry;
}
