import { createHash } from 'node:crypto';
import { gunzipSync, inflateRawSync } from 'node:zlib';
import { expect } from 'vitest';

const digest = (bytes) => `sha256:${createHash('sha256').update(bytes).digest('hex')}`;

function splitHead(bytes) {
  const end = bytes.indexOf('\r\n\r\n');
  const [first, ...lines] = bytes.toString('latin1', 0, end).split('\r\n');
  return {
    first,
    fields: Object.fromEntries(lines.map((line) => line.split(/: (.*)/))),
    rest: bytes.subarray(end + 4),
  };
}

/** A strict reader that shares no code with the writer: one record to a gzip member, up to a cut. */
export function readWarc(file) {
  const records = [];
  for (let offset = 0; offset < file.length; ) {
    let member;
    try {
      const length = 10 + inflateRawSync(file.subarray(offset + 10), { info: true }).engine.bytesWritten + 8;
      member = gunzipSync(file.subarray(offset, offset + length));
      offset += length;
    } catch (error) {
      if (error.code === 'Z_BUF_ERROR') break;
      throw error;
    }
    const { first, fields, rest } = splitHead(member);
    const block = rest.subarray(0, Number(fields['Content-Length']));
    expect([first, rest.subarray(block.length).toString()]).toEqual(['WARC/1.1', '\r\n\r\n']);
    const http = fields['WARC-Type'] === 'warcinfo' ? undefined : splitHead(block);
    if (http) expect(fields['WARC-Block-Digest']).toBe(digest(block));
    if (http && fields['WARC-Type'] !== 'revisit') expect(fields['WARC-Payload-Digest']).toBe(digest(http.rest));
    records.push({ type: fields['WARC-Type'], fields, http });
  }
  return records;
}

/** The one record at a line's `warc`. */
export function recordAt(file, { offset, length }) {
  const bytes = file.subarray(offset, offset + length);
  expect(() => gunzipSync(bytes)).not.toThrow();
  const records = readWarc(bytes);
  expect(records).toHaveLength(1);
  return records[0];
}

/** The lines in an output, read as the docs say. `read` gives the bytes of a key. */
export async function linesIn(read) {
  const lines = [];
  for (const part of JSON.parse(await read('manifest.json')).parts) {
    const texts = gunzipSync(await read(part.file))
      .toString()
      .match(/.*\n/g);
    expect(texts).toHaveLength(part.lines);
    lines.push(...texts.map((text) => JSON.parse(text)));
  }
  return lines;
}
