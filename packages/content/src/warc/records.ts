import { createHash, randomUUID } from 'node:crypto';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { authorityOf, pathOf } from '@trawl/core';
import type { WARCRecord } from 'warcio';
import type { Fetched } from '../fetched.ts';

/** Makes WARC 1.1 records, each a gzip member of its own. */
export interface WarcRecords {
  info(filename: string): Promise<Buffer>;
  /** The response and its request. */
  exchange(fetched: Fetched): Promise<Buffer>;
}

type Header = [name: string, value: string];

const SECRET = /^((proxy-)?(authorization|authentication-info)|(set-)?cookie2?)$/i;
/** These describe the bytes on the wire, and the stored body is the decoded one. */
const WIRE = /^(content-(length|encoding|md5|digest)|transfer-encoding|(repr-)?digest)$/i;
const warcVersion = 'WARC/1.1';

export async function loadWarcRecords(about: { crawl: string; userAgent: string }): Promise<WarcRecords> {
  const warcio = await import('warcio');
  // zlib compresses on the thread pool; warcio's own gzip goes through web streams on this thread.
  const compress = promisify(gzip);
  const serialize = async (record: WARCRecord): Promise<Buffer> =>
    compress(await warcio.WARCSerializer.serialize(record));

  const http = (type: 'request' | 'response', fetched: Fetched, ids: Header[], head: Buffer, body: Buffer) => {
    const warcHeaders: Header[] = [
      ...ids,
      ['WARC-Block-Digest', digest(head, body)],
      ['WARC-Payload-Digest', digest(body)],
    ];
    const options = { type, url: fetched.finalUrl, date: fetched.fetchedAt, warcVersion, warcHeaders } as const;
    const record = warcio.WARCRecord.create(options, [head, body]);
    // The head is in the block already, byte for byte: warcio would write Latin-1 values as UTF-8.
    record.httpHeaders = null;
    return serialize(record);
  };

  return {
    info(filename: string): Promise<Buffer> {
      const fields = {
        software: 'trawl',
        format: 'WARC File Format 1.1',
        isPartOf: oneLine(about.crawl),
        'http-header-user-agent': oneLine(about.userAgent),
      };
      return serialize(warcio.WARCRecord.createWARCInfo({ filename, warcVersion }, fields));
    },
    async exchange(fetched: Fetched): Promise<Buffer> {
      const id = `<urn:uuid:${randomUUID()}>`;
      const records = await Promise.all([
        http('response', fetched, [['WARC-Record-ID', id]], responseHead(fetched), fetched.capture.body),
        http('request', fetched, [['WARC-Concurrent-To', id]], requestHead(fetched), Buffer.alloc(0)),
      ]);
      return Buffer.concat(records);
    },
  };
}

function requestHead({ finalUrl, capture }: Fetched): Buffer {
  const others = capture.requestHeaders.filter(([name]) => name.toLowerCase() !== 'host');
  const host = capture.requestHeaders.find((header) => !others.includes(header));
  return headOf(`GET ${pathOf(finalUrl)} HTTP/1.1`, [host ?? ['Host', authorityOf(finalUrl)], ...others]);
}

function responseHead({ status, capture }: Fetched): Buffer {
  const headers = capture.responseHeaders.map(
    ([name, value]): Header => [WIRE.test(name) ? `X-Archive-Orig-${name}` : name, value],
  );
  return headOf(`HTTP/1.1 ${status} ${capture.statusText}`, [...headers, ['Content-Length', `${capture.body.length}`]]);
}

function headOf(firstLine: string, headers: Header[]): Buffer {
  const lines = headers.filter(([name]) => !SECRET.test(name)).map(([name, value]) => `${name}: ${value}`);
  return Buffer.from(`${[firstLine, ...lines].map(oneLine).join('\r\n')}\r\n\r\n`, 'latin1');
}

function oneLine(text: string): string {
  return text.replace(/[\r\n]+/g, ' ');
}

function digest(...parts: Buffer[]): string {
  const hash = createHash('sha256');
  for (const part of parts) hash.update(part);
  return `sha256:${hash.digest('hex')}`;
}
