export { resetSession, sessionKeyOf } from './session.ts';
export { workOn } from './work-on.ts';
export { workOnAll } from './work-on-all.ts';
export { createWorker, type Worker, type WorkerOptions } from './worker.ts';
