import { type AllSettings, checkRenderSettings, type Renderer, type Settings } from '@trawl/core';
import type { Browser } from '@trawl/render';
import { readResponse } from '@trawl/web';

/** Refuses, before anything is stored, a crawl that this process would have to render and cannot. */
export async function checkRendering(crawl: Settings, { workers, detach, browser }: AllSettings): Promise<void> {
  checkRenderSettings(crawl);
  if (crawl.render !== 'off' && workers > 0 && !detach) (await import('@trawl/render')).findBrowser(browser);
}

/** One worker's browser. Nothing of it is loaded until a crawl has `--render`. */
export function createRendering(settings: AllSettings): { open(): Promise<Renderer>; close(): Promise<void> } {
  let browser: Browser | undefined;
  return {
    async open() {
      const { Browser, findBrowser } = await import('@trawl/render');
      browser ??= new Browser({
        path: findBrowser(settings.browser),
        sandbox: settings.browserSandbox === 'on',
        decode: (raw, maxBytes) => readResponse({ ...raw, isPage: false }, { maxBytes, agent: '', assets: false }),
      });
      return browser.open();
    },
    close: async () => browser?.close(),
  };
}
