export { readCursor, removeCursor } from './cursor.ts';
export type { Ending } from './ending.ts';
export { EXPORT_FORMATS, type ExportFormat, type ExportTarget, exportPages } from './export/index.ts';
export { FolderBusyError, FolderLock } from './folder-lock.ts';
export * from './page-index/index.ts';
export { progressOf } from './progress.ts';
export { Reporter, type ReporterParts } from './reporter.ts';
export { deleteResults, setResultsAside } from './result-files.ts';
export { type CrawlFacts, explainUrl, type Why } from './why.ts';
