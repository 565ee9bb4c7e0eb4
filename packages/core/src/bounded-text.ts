const shortNotice = "[cut]";

/** The least that a cut leaves, whatever the limit: the API refuses some empty content. */
export const minCutBytes = shortNotice.length;

/**
 * Well-formed text of at most `maxBytes` of UTF-8, which ends in a notice if it was cut. The notice
 * gives no original length, because a result may be cut a second time to fit its turn.
 */
export function boundedText(text: string, maxBytes: number): string {
  const fits = text.length <= maxBytes && Buffer.byteLength(text) <= maxBytes;
  if (fits) return text.toWellFormed();
  const longNotice = `\n[cut here: the rest did not fit in ${maxBytes} bytes]`;
  const notice = maxBytes >= 2 * longNotice.length ? longNotice : shortNotice;
  const room = Buffer.allocUnsafe(Math.max(0, maxBytes - notice.length));
  // Buffer writes whole characters only, and a replacement character for a lone surrogate.
  return room.toString("utf8", 0, room.write(text)) + notice;
}

export function isBlank(text: string): boolean {
  // The API's idea of whitespace may be Unicode's or Python's, which add U+0085 and U+001C to U+001F.
  return !/[^\s\p{Cc}]/u.test(text);
}

/** Writes a BigInt as a string of digits and leaves no lone surrogate, even an escaped one. It throws on a cycle. */
export function wellFormedJson(value: unknown): string | undefined {
  const json: string | undefined = JSON.stringify(value, (_, child: unknown) =>
    typeof child === "bigint" ? child.toString() : child,
  );
  return json && withoutLoneSurrogates(json);
}

/** `JSON.stringify` escapes lone surrogates and no others. Escaped backslashes are matched so as to be passed over. */
export function withoutLoneSurrogates(json: string): string {
  if (!json.includes("\\ud")) return json;
  return json.replace(/\\(?:\\|ud[89a-f]..)/g, (match) => (match === "\\\\" ? match : "\ufffd"));
}
