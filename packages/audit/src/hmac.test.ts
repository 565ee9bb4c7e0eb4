import { createHmac } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { hmacWith } from "./hmac.ts";

const anyUnit = fc.integer({ min: 0, max: 0xffff }).map((code) => String.fromCharCode(code));
const repeated = (most: number) =>
  fc.tuple(fc.string({ unit: anyUnit, maxLength: 4 }), fc.nat(most)).map(([part, times]) => part.repeat(times));

test("it equals Node's HMAC for any key and any series of texts", () => {
  const texts = fc.array(fc.oneof(fc.string({ unit: "binary" }), repeated(4000)), { minLength: 2 });
  const property = fc.property(repeated(70), texts, (secret, series) => {
    const expected = series.map((text) => createHmac("sha256", secret).update(`link ${text}`).digest("base64url"));
    const sign = hmacWith(secret);
    expect(series.map((text) => sign("link ", text))).toEqual(expected);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test.each([63, 64, 65])("it does so for a key of %i bytes, and texts around the size of its buffer", (bytes) => {
  const secret = "k".repeat(bytes);
  for (const text of ["€".repeat(2730), "€".repeat(2731)]) {
    expect(hmacWith(secret)(text.slice(0, 9), text.slice(9))).toBe(
      createHmac("sha256", secret).update(text).digest("base64url"),
    );
  }
});
