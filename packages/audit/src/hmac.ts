import { hash } from "node:crypto";

const blockBytes = 64;
const digestBytes = 32;
/** Room for a text of 2,730 characters, which nearly every record is under. */
const usualBytes = 8192;

/** Of the two texts joined. */
export type Hmac = (start: string, rest: string) => string;

/**
 * HMAC-SHA-256 (RFC 2104) in base64url. `createHmac` gives the same, but sets up an OpenSSL context for each text,
 * and with five of them a call that was the largest cost in any service.
 */
export function hmacWith(secret: string): Hmac {
  const given = Buffer.from(secret);
  const key = given.length > blockBytes ? hash("sha256", given, "buffer") : given;
  const padded = (pad: number, room: number): Buffer => {
    const buffer = Buffer.alloc(blockBytes + room);
    for (let at = 0; at < blockBytes; at++) buffer[at] = (key[at] ?? 0) ^ pad;
    return buffer;
  };
  const [usual, outer] = [padded(0x36, usualBytes), padded(0x5c, digestBytes)];

  return (start, rest) => {
    // A character takes at most three bytes.
    const room = 3 * (start.length + rest.length);
    const inner = room <= usualBytes ? usual : padded(0x36, room);
    const middle = blockBytes + inner.write(start, blockBytes);
    const end = middle + inner.write(rest, middle);
    outer.write(hash("sha256", inner.subarray(0, end), "binary"), blockBytes, "binary");
    return hash("sha256", outer, "base64url");
  };
}
