export const SNIFF_BYTES = 1024;

function startOf(body: Buffer): string {
  // Without its NULs and byte order mark, the markup of UTF-16 reads as ASCII.
  return body
    .toString('latin1', 0, SNIFF_BYTES)
    .replace(/^(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)/, '')
    .replaceAll('\0', '')
    .trimStart();
}

export function isHtmlType(type: string | undefined): boolean {
  return type === 'text/html' || type === 'application/xhtml+xml';
}

/** For a body that came without a type. */
export function looksLikeHtml(body: Buffer): boolean {
  const start = startOf(body);
  if (/^<(?:\?xml|svg|urlset|sitemapindex|rss|feed)\b/i.test(start)) return /<html[\s>]/i.test(start);
  if (/^<(?:!doctype html|!--|[a-z][a-z0-9]*[\s/>])/i.test(start)) return true;
  return /^[\w\s]/.test(start) && !start.includes('\0') && /<(?:html[\s>]|body[\s>]|a\s+href=)/i.test(start);
}

/** How common files start, in hexadecimal: documents, archives, images, fonts, sound and film. */
const SIGNATURES =
  /^(?:(?:0a|0d|20|efbbbf)*255044462d|504b0304|d0cf11e0|7b5c727466|1f8b08|526172211a|377abcaf|fd377a58|89504e47|ffd8ff|474946383[79]61|49492a00|4d4d002a|52494646.{8}5[47]|774f46(?:46|32)|4944330[2-4]|4f67675300|1a45dfa3|0000.{4}66747970|7f454c46|4d5a9000)/;

/** A download script that names no type sends its file as HTML, the default of its language. */
export function looksLikeDownload(body: Buffer): boolean {
  return body[0] !== 0x3c && SIGNATURES.test(body.toString('hex', 0, 32));
}

/** Whether a seed of this type is worth reading to see if it is a sitemap. */
export function maybeSitemapType(type: string | undefined): boolean {
  return type === undefined || /^text\/plain$|[/+]xml$|gzip|gunzip|octet-stream|download$/.test(type);
}

/** For a seed that calls itself HTML, as the output of a script does unless it says otherwise. */
export function looksLikeSitemap(body: Buffer): boolean {
  if (isGzip(body)) return true;
  const start = startOf(body);
  return !/<html[\s>]/i.test(start) && /^https?:\/\/|<(?:\w+:)?(?:urlset|sitemapindex|rss|feed|RDF)[\s>]/.test(start);
}

export function isGzip(bytes: Buffer): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b;
}
