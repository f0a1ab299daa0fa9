export { openEmbeddedStore } from './store.ts';
