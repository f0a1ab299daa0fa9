import { createCipheriv, createECDH, createHash, createHmac, randomBytes, sign, X509Certificate } from 'node:crypto';
import { createServer } from 'node:net';
import { listen } from './loopback.js';

const Record = { changeCipher: 20, handshake: 22, data: 23 };
const Message = { serverHello: 2, certificate: 11, serverKey: 12, helloDone: 14, finished: 20 };
const TLS_1_2 = [3, 3];
const ECDHE_ECDSA_AES_128_GCM = [0xc0, 0x2b];
const NAMED_CURVE_P256 = [3, 0, 23];
const ECDSA_SHA256 = [4, 3];

const join = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
const integer = (value, bytes) => Buffer.from(value.toString(16).padStart(bytes * 2, '0'), 'hex');
const withLength = (bytes, data) => join(integer(data.length, bytes), data);

function prf(secret, seed, length) {
  const mac = (data) => createHmac('sha256', secret).update(data).digest();
  return join(mac(join(mac(seed), seed)), mac(join(mac(mac(seed)), seed))).subarray(0, length);
}

/** Answers 200 over TLS 1.2 without RFC 5746's extension, which OpenSSL cannot be made to leave out. */
export function serveOldTls({ key, cert }) {
  return listen(createServer((socket) => speak(socket, key, new X509Certificate(cert).raw)));
}

function speak(socket, key, certificate) {
  const serverRandom = randomBytes(32);
  const ecdh = createECDH('prime256v1');
  const transcript = createHash('sha256');
  let input = Buffer.alloc(0);
  let sequence = 0;
  let clientRandom;
  let master;
  let keys;

  const send = (type, data) => socket.write(join([type], TLS_1_2, withLength(2, data)));
  function message(type, body) {
    const whole = join([type], withLength(3, body));
    transcript.update(whole);
    return whole;
  }
  function sendSealed(type, data) {
    const nonce = integer(sequence++, 8);
    const cipher = createCipheriv('aes-128-gcm', keys.subarray(16, 32), join(keys.subarray(36, 40), nonce));
    cipher.setAAD(join(nonce, [type], TLS_1_2, integer(data.length, 2)));
    send(type, join(nonce, cipher.update(data), cipher.final(), cipher.getAuthTag()));
  }
  function greet(hello) {
    transcript.update(hello);
    clientRandom = hello.subarray(6, 38);
    const share = join(NAMED_CURVE_P256, withLength(1, ecdh.generateKeys()));
    const signature = sign('sha256', join(clientRandom, serverRandom, share), key);
    const flight = join(
      message(Message.serverHello, join(TLS_1_2, serverRandom, [0], ECDHE_ECDSA_AES_128_GCM, [0])),
      message(Message.certificate, withLength(3, withLength(3, certificate))),
      message(Message.serverKey, join(share, ECDSA_SHA256, withLength(2, signature))),
      message(Message.helloDone, []),
    );
    send(Record.handshake, flight);
  }
  /** The client's own Finished message follows from its key, so nothing needs decrypting. */
  function finish(clientKey) {
    transcript.update(clientKey);
    master = prf(ecdh.computeSecret(clientKey.subarray(5)), join('master secret', clientRandom, serverRandom), 48);
    keys = prf(master, join('key expansion', serverRandom, clientRandom), 40);
    const finished = (side) =>
      message(Message.finished, prf(master, join(`${side} finished`, transcript.copy().digest()), 12));
    finished('client');
    send(Record.changeCipher, Buffer.from([1]));
    sendSealed(Record.handshake, finished('server'));
  }

  socket.on('data', (chunk) => {
    input = join(input, chunk);
    while (input.length >= 5 && input.length >= 5 + input.readUInt16BE(3)) {
      const [type] = input;
      const data = input.subarray(5, 5 + input.readUInt16BE(3));
      input = input.subarray(5 + data.length);
      if (type === Record.data) sendSealed(Record.data, Buffer.from('HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n'));
      else if (type === Record.handshake && clientRandom === undefined) greet(data);
      else if (type === Record.handshake && master === undefined) finish(data);
    }
  });
}
