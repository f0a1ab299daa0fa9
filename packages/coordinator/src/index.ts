export { type CrawlRequest, laterPlan, newPlan } from './planning.ts';
export { SeedList } from './seed-list.ts';
export { addSeeds, nameFor, seed } from './seeding.ts';
export { type Adjustment, adjust, isLive } from './steering.ts';
