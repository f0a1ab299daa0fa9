export { checkExtract } from './extract.ts';
export type { Handler, HandlerPage } from './handler-api.ts';
export { loadHandler } from './handler-file.ts';
export { createKeep, type KeepOptions } from './keep.ts';
