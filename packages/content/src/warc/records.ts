import { createHash, randomUUID } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { authorityOf, type Header, type ProcessJob, pathOf, type RawResponse } from '@trawl/core';

const SECRET = /^((proxy-)?(authorization|authentication-info)|(set-)?cookie2?)$/i;
/** These describe the bytes on the wire, and the stored body is the decoded one. */
const WIRE = /^(content-(length|encoding|md5|digest)|transfer-encoding|(repr-)?digest)$/i;
/** zlib's default of 6 takes about twice the CPU on HTML. */
const GZIP_LEVEL = 2;
const RECORD_END = Buffer.from('\r\n\r\n');

/** The record that begins a file. */
export function infoRecord(filename: string, crawl: string, userAgent: string): Buffer {
  const fields: Header[] = [
    ['software', 'trawl'],
    ['format', 'WARC File Format 1.1'],
    ['isPartOf', crawl],
    ['http-header-user-agent', userAgent],
  ];
  const headers: Header[] = [
    ['WARC-Type', 'warcinfo'],
    ['WARC-Record-ID', recordId()],
    ['WARC-Date', new Date().toISOString()],
    ['WARC-Filename', filename],
    ['Content-Type', 'application/warc-fields'],
  ];
  return record(headers, [Buffer.from(linesOf(fields))]);
}

/** A response's record and its request's. `body` has its codings undone. */
export function exchangeRecords({ raw, fetchedAt }: ProcessJob, body: Buffer): Uint8Array {
  const http = (type: 'request' | 'response', ids: Header[], head: Buffer, payload: Buffer): Buffer => {
    const headers: Header[] = [
      ['WARC-Type', type],
      ...ids,
      ['WARC-Date', fetchedAt],
      ['WARC-Target-URI', raw.url],
      ['WARC-Block-Digest', digest(head, payload)],
      ['WARC-Payload-Digest', digest(payload)],
      ['Content-Type', `application/http; msgtype=${type}`],
    ];
    return record(headers, [head, payload]);
  };
  const responseId = recordId();
  const requestIds: Header[] = [
    ['WARC-Record-ID', recordId()],
    ['WARC-Concurrent-To', responseId],
  ];
  return Buffer.concat([
    http('response', [['WARC-Record-ID', responseId]], responseHead(raw, body.length), body),
    http('request', requestIds, requestHead(raw), Buffer.alloc(0)),
  ]);
}

/** One WARC 1.1 record, as a gzip member of its own. */
function record(headers: Header[], block: Buffer[]): Buffer {
  const length = block.reduce((sum, part) => sum + part.length, 0);
  const head = Buffer.from(`WARC/1.1\r\n${linesOf([...headers, ['Content-Length', `${length}`]])}\r\n`);
  const chunkSize = Math.max(length >> 2, 1024);
  return gzipSync(Buffer.concat([head, ...block, RECORD_END]), { level: GZIP_LEVEL, chunkSize });
}

function recordId(): string {
  return `<urn:uuid:${randomUUID()}>`;
}

function linesOf(fields: Header[]): string {
  return fields.map(([name, value]) => `${name}: ${oneLine(value)}\r\n`).join('');
}

function requestHead({ url, requestHeaders }: RawResponse): Buffer {
  const others = requestHeaders.filter(([name]) => name.toLowerCase() !== 'host');
  const host = requestHeaders.find((header) => !others.includes(header));
  return headOf(`GET ${pathOf(url)} HTTP/1.1`, [host ?? ['Host', authorityOf(url)], ...others]);
}

function responseHead({ status, statusText, responseHeaders }: RawResponse, length: number): Buffer {
  const headers = responseHeaders.map(
    ([name, value]): Header => [WIRE.test(name) ? `X-Archive-Orig-${name}` : name, value],
  );
  return headOf(`HTTP/1.1 ${status} ${statusText}`, [...headers, ['Content-Length', `${length}`]]);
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
