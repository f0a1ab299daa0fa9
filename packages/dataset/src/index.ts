export { forEachInBatches, mapInBatches } from './batches.ts';
export { Collector } from './collect/collector.ts';
export { positionsOf, readCursor, removeCursor } from './collect/cursor.ts';
export { Mirror, restoreLines } from './collect/mirror.ts';
export { commitFirstRound, commitLaterRound, type EndedRound } from './commit-round.ts';
export { Dataset, type Place } from './dataset.ts';
export { FolderBusyError, FolderLock } from './folder-lock.ts';
export { headOf, isSameRecord, joinByUrl, lastGoodOf, type PageRecord, type RoundFiles } from './history/records.ts';
export { Snapshot } from './history/snapshot.ts';
export * from './layout.ts';
export {
  linesIn,
  makeFolder,
  type Pieces,
  readReport,
  removeCollected,
  removeDrafts,
  replaceFile,
  valuesIn,
  writePieces,
} from './local-files.ts';
export {
  emptyManifest,
  isFirstRound,
  knowsCrawl,
  type Manifest,
  type Round,
  type RoundSummary,
  readManifest,
} from './manifest.ts';
export {
  checkPlaces,
  claimCache,
  copyBlob,
  createDataset,
  deleteResults,
  moveToOutput,
  openDataset,
  type Places,
  sealCurrentRound,
  storeReports,
  updateView,
} from './open.ts';
export { deleteDataset, holdsResults, readViewMark, setResultsAside } from './ownership.ts';
export { listTexts, publish, removeUnnamedPageFiles, showLines } from './publish.ts';
export { answersOf, type Results, readResults, storedAnswersOf, summaryOf } from './read.ts';
export { repeat } from './scratch/repeat.ts';
export { removeLostParts } from './shards/lost-parts.ts';
export { fetchWithShardParts, uncollectedSegments } from './shards/shard-lists.ts';
export { flushLogs } from './shards/write-logs.ts';
export { fetchTable, MissingPartError, readTable, readValue, storeTable } from './tables.ts';
export { readText, readViewText, textHashOf, textKeyOf } from './texts.ts';
