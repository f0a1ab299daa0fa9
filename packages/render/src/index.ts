export { Browser, type BrowserOptions } from './browser.ts';
export { findBrowser } from './find-browser.ts';
