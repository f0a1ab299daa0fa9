export { openEmbeddedStore } from './store.ts';
export { serveStore } from './store-thread.ts';
