import { createHash, randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, inflateRawSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { fetched, keeping, scratchFolder } from './keeping.js';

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

/** A strict reader that shares no code with warcio: one record to a gzip member, up to a cut. */
function readWarc(file) {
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
    if (http)
      expect(fields).toMatchObject({ 'WARC-Block-Digest': digest(block), 'WARC-Payload-Digest': digest(http.rest) });
    records.push({ type: fields['WARC-Type'], fields, http });
  }
  return records;
}

const filesIn = (folder) => readdirSync(join(folder, 'warc')).map((name) => readFileSync(join(folder, 'warc', name)));

test('an exchange is stored with headers that fit its body and no credentials, and survives a cut', async () => {
  const { keep, folder } = await keeping({ warc: true });
  const responseHeaders = Object.entries({
    'Content-Encoding': 'gzip',
    'content-length': '3',
    'Set-Cookie': 's=secret',
    'X-Name': 'caf\xe9',
  });
  await keep.keep(fetched('héllo', { responseHeaders, requestHeaders: [['Authorization', 'secret']] }));
  await keep.flush();
  const [file] = filesIn(folder);
  await keep.close();
  const [info, response, request] = readWarc(file);
  expect([info.type, response.type, request.type]).toEqual(['warcinfo', 'response', 'request']);
  expect(response.http.rest.toString()).toBe('héllo');
  expect(response.http.fields).toEqual({
    'X-Archive-Orig-Content-Encoding': 'gzip',
    'X-Archive-Orig-content-length': '3',
    'X-Name': 'caf\xe9',
    'Content-Length': '6',
  });
  expect(request.http.first).toBe('GET /a/b HTTP/1.1');
  expect(request.fields['WARC-Concurrent-To']).toBe(response.fields['WARC-Record-ID']);
  expect(gunzipSync(file).toString()).not.toContain('secret');
  expect(readWarc(file.subarray(0, -40))).toEqual([info, response]);
});

test('files roll over, and a later process begins its own', async () => {
  const folder = scratchFolder();
  for (const run of [1, 2]) {
    const { keep } = await keeping({ folder, warc: true, warcRollBytes: 14_000 });
    await Promise.all([1, 2, 3].map(() => keep.keep(fetched('', { body: randomBytes(5000) }))));
    await keep.close();
    expect(filesIn(folder)).toHaveLength(2 * run);
  }
  expect(filesIn(folder).map((file) => readWarc(file).length)).toEqual([5, 3, 5, 3]);
});

test('a folder that cannot be written stops the worker', async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'warc'), '');
  const { keep } = await keeping({ folder, warc: true });
  await expect(keep.keep(fetched(''))).rejects.toThrow(/Cannot write to .*warc/);
  await expect(keep.flush()).rejects.toThrow(/Cannot write/);
});
