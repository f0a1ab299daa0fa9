import { Readable } from 'node:stream';
import type { Outcome } from '@trawl/core';
import type { Reply } from '../reply.ts';
import { Entries, MAX_SITEMAP_BYTES } from '../sitemap/entries.ts';
import { readSitemap } from '../sitemap/read.ts';
import { captured, capturing, discarding, Whole } from './buffered.ts';
import { decodeBody } from './codings.ts';
import { HeldBody } from './held.ts';
import type { BodyReader, Control } from './reader.ts';
import { isHtmlType, looksLikeHtml, looksLikeSitemap, maybeSitemapType, SNIFF_BYTES } from './sniff.ts';
import { robotsReader, seedFileReader, sitemapReader } from './streamed.ts';

const MAX_SNIFFED_WIRE_BYTES = 256 * 1024;

/** Decides from the head what is done with the body. */
export function readerFor(reply: Reply, control: Control): BodyReader {
  const { purpose } = reply.request;
  const { status } = reply.head;
  const isOk = status >= 200 && status < 300;
  if (purpose === 'robots') return (isOk ? robotsReader : discarding)(reply, control);
  if (purpose === 'sitemap') return (isOk ? sitemapReader : discarding)(reply, control);
  if (!isOk || purpose === 'check') return unreadReader(reply, control);
  if (reply.facts.untyped) return sniffingReader(reply, control);
  return isHtmlType(reply.facts.type) ? pageReader(reply, control) : fileReader(reply, control);
}

function unreadReader(reply: Reply, control: Control): BodyReader {
  return (reply.reading.settings.capture === 'all' ? capturing : discarding)(reply, control);
}

function fileReader(reply: Reply, control: Control): BodyReader {
  const { untyped, type } = reply.facts;
  const maybeSitemap = reply.request.purpose === 'seed' && (untyped || maybeSitemapType(type));
  return (maybeSitemap ? seedFileReader : unreadReader)(reply, control);
}

function pageReader(reply: Reply, control: Control): BodyReader {
  const whole = new Whole(reply, control);
  whole.checkLength();
  return {
    data: (chunk) => whole.add(chunk),
    end() {
      const body = whole.body();
      if (reply.request.purpose !== 'seed' || !looksLikeSitemap(body)) return control.finish(reply.page(body, []));
      sitemapOrPage(reply, body).then(
        (outcome) => control.finish(outcome),
        (error: unknown) => control.fail(error),
      );
    },
    dispose: () => whole.release(),
  };
}

async function sitemapOrPage(reply: Reply, body: Buffer): Promise<Outcome> {
  const entries = new Entries(reply.request.url);
  await readSitemap(Readable.from([body]), [], false, entries);
  if (!entries.recognised) return reply.page(body, []);
  const answer = { ...reply.answer(body.length), sitemap: entries.sitemap };
  return reply.reading.settings.capture === 'all' ? captured(answer, reply, body) : answer;
}

/** For a body without a type: looks at its start, then hands all of it to the right reader. */
function sniffingReader(reply: Reply, control: Control): BodyReader {
  const start = new HeldBody();
  let reader: BodyReader | undefined;
  let nextLook = SNIFF_BYTES;

  function handOver(decoded: Buffer): boolean {
    reader = (looksLikeHtml(decoded) ? pageReader : fileReader)(reply, control);
    return start.size === 0 || reader.data(start.bytes);
  }
  const limit = Math.max(reply.reading.settings.maxBytes, MAX_SITEMAP_BYTES);
  const decodedStart = (): Buffer => decodeBody(start.bytes, reply.facts.codings, limit, true);

  return {
    data(chunk) {
      if (reader !== undefined) return reader.data(chunk);
      start.add(chunk);
      if (start.size < nextLook) return true;
      // A compressed body may give nothing until a whole block has come.
      nextLook = start.size * 2;
      const decoded = decodedStart();
      return decoded.length < SNIFF_BYTES && start.size < MAX_SNIFFED_WIRE_BYTES ? true : handOver(decoded);
    },
    end() {
      if (reader === undefined) handOver(decodedStart());
      reader?.end();
    },
    fallback: () => reader?.fallback?.(),
    dispose: () => reader?.dispose?.(),
  };
}
