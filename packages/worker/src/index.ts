export type { WorkerParts } from './crawl-view.ts';
export { Pool } from './pool.ts';
export { roam } from './roam.ts';
export { workOn } from './work-on.ts';
