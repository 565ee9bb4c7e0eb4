/** The fields of one server-sent event. A comment has none. */
interface Frame {
  id?: string;
  event?: string;
  data?: string;
}

/** Gives only whole frames, so one that a lost connection cut short is read again from its start. */
export async function* framesIn(pieces: AsyncIterable<string>): AsyncGenerator<Frame> {
  let frame: Frame = {};
  let unfinished = "";
  for await (const piece of pieces) {
    // Only the new piece is searched, or a large message would be searched once for each of its pieces.
    const lines = piece.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() as string;
    for (const line of lines) {
      if (line === "") {
        yield frame;
        frame = {};
      }
      const [prefix, name] = /^(id|event|data): ?/.exec(line) ?? [];
      if (prefix) frame[name as keyof Frame] = line.slice(prefix.length);
    }
  }
}
