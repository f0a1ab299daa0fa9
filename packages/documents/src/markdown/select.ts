import { findOutermost, removeAll } from '../tree/dom.ts';
import { find } from '../tree/find.ts';
import type { Element } from '../tree/nodes.ts';
import { type Controls, controlsIn } from './controls.ts';
import { mainContent } from './main-content/index.ts';
import type { Choice } from './main-content/select.ts';
import { labelTabPanels } from './tabs.ts';

/** `--content` and `--strip`. */
export interface ContentSelectors {
  content: string | null;
  strip: string[];
}

export interface Selection extends Controls {
  /** The parts of the page to keep, in document order. */
  roots: Element[];
  /** Present if the rules chose these parts, which are then trimmed for Markdown. */
  context?: Choice;
}

/** This removes nodes from the tree, so it must be its last use. */
export function selectContent(
  document: Element,
  page: { url: string; title: string },
  { content, strip }: ContentSelectors,
): Selection {
  // Every selector sees the page as it came, so that one cannot change what another matches.
  const chosen = content === null ? undefined : new Set(find(document, content));
  if (chosen?.size === 0) throw new Error(`nothing on the page matches --content "${content}"`);
  removeAll(strip.flatMap((selector) => find(document, selector)));
  labelTabPanels(document);
  if (chosen) return whole(findOutermost(document, (element) => chosen.has(element)));
  const found = mainContent(document, page);
  return found && found.roots.length > 0
    ? found
    : whole(findOutermost(document, ({ name }) => name === 'body' || name === 'frameset'));
}

function whole(roots: Element[]): Selection {
  return { roots, ...controlsIn({ scopes: roots, contents: roots, skipped: new Set() }) };
}
