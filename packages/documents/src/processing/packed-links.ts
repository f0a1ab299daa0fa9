import type { Link, Url } from '@trawl/core';

/** A page's links as they pass between threads, which copy lists of strings much faster than objects. */
export interface PackedLinks {
  urls: Url[];
  texts: string[];
  /** The few that have more than a URL and a text, by their index. */
  marked: Map<number, Link>;
}

export function packLinks(links: Link[]): PackedLinks {
  const packed: PackedLinks = { urls: [], texts: [], marked: new Map() };
  for (const link of links) {
    if (link.nofollow || link.action) packed.marked.set(packed.urls.length, link);
    packed.urls.push(link.url);
    packed.texts.push(link.text);
  }
  return packed;
}

export function unpackLinks({ urls, texts, marked }: PackedLinks): Link[] {
  return urls.map((url, index) => {
    const link = marked.get(index);
    return { url, text: texts[index] as string, nofollow: link?.nofollow, action: link?.action };
  });
}
