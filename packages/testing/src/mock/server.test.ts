import Anthropic, { APIConnectionError, APIConnectionTimeoutError, APIUserAbortError } from "@anthropic-ai/sdk";
import { block, reply, startMockClaude } from "toolyard/testing";
import { describe, expect, onTestFinished, test } from "vitest";

const question = { model: "claude-opus-5-6", max_tokens: 64, messages: [{ role: "user", content: "Hello" }] };

async function start(script, options) {
  const claude = await startMockClaude({ script, ...options });
  onTestFinished(() => claude.close());
  return { claude, client: new Anthropic({ baseURL: claude.url, apiKey: "made-up", maxRetries: 0 }) };
}

const ways = {
  json: (client) => client.messages.create(question),
  stream: (client) => client.messages.stream(question).finalMessage(),
  "beta json": (client) => client.beta.messages.create(question),
  "beta stream": (client) => client.beta.messages.stream(question).finalMessage(),
};

describe.each(Object.entries(ways))("through %s", (_, ask) => {
  test("sends the scripted blocks and fields", async () => {
    const raw = { type: "from_the_future", value: [1] };
    const content = [
      block.thinking("Hm."),
      "a😀b",
      block.call("find", { q: "é" }),
      block.call("now", {}, { id: "mine" }),
      raw,
    ];
    const fields = { usage: { input_tokens: 7, output_tokens: 9 }, container: { id: "container_1" } };
    const { client } = await start([reply.message(content, fields), reply.text("No.", { stop_reason: "refusal" })]);
    expect(await ask(client)).toMatchObject({
      ...fields,
      model: question.model,
      stop_reason: "tool_use",
      content: [
        { type: "thinking", thinking: "Hm.", signature: expect.stringMatching(/./) },
        { type: "text", text: "a😀b" },
        { type: "tool_use", id: expect.stringMatching(/^toolu_/), name: "find", input: { q: "é" } },
        { type: "tool_use", id: "mine", input: {} },
        raw,
      ],
    });
    expect((await ask(client)).stop_reason).toBe("refusal");
  });

  test("fails in the API's ways", async () => {
    const limit = reply.error(429, { code: "ramp_limit_exceeded", headers: { "retry-after": "3" } });
    const script = [limit, reply.errorEvent("Hi"), reply.drop(), reply.drop("Hi"), reply.unfinished("Hi")];
    const { claude, client } = await start(script);
    const error = await ask(client).catch((error) => error);
    expect(error).toMatchObject({ status: 429, type: "rate_limit_error", errorCode: "ramp_limit_exceeded" });
    expect([error.headers.get("retry-after"), error.requestID]).toEqual(["3", claude.requests[0].id]);
    await expect(ask(client)).rejects.toMatchObject({ type: "overloaded_error" });
    await expect(ask(client)).rejects.toThrow(APIConnectionError);
    await expect(ask(client)).rejects.toThrow(APIConnectionError);
    await expect(ask(client)).rejects.toThrow();
    expect(claude.refusals).toEqual([]);
  });
});

async function eventTypes(client) {
  const types = [];
  for await (const event of await client.messages.create({ ...question, stream: true })) types.push(event.type);
  return types;
}

test("a cut call is never closed, and an unfinished stream has no message_stop", async () => {
  const cut = reply.cutCall("pay", '{"to":["a","b"],"amount":12');
  const { client } = await start([cut, cut, reply.unfinished("Hi")]);
  expect(await ways.stream(client)).toMatchObject({
    stop_reason: "max_tokens",
    content: [{ input: { to: ["a", "b"] } }],
  });
  expect(await eventTypes(client)).not.toContain("content_block_stop");
  expect((await eventTypes(client)).at(-1)).toBe("message_delta");
});

test("streams a compaction as a delta", async () => {
  const compaction = { type: "compaction", content: "So far.", encrypted_content: "abc" };
  const { client } = await start(() => reply.message(compaction, { stop_reason: "compaction" }));
  expect((await ways["beta stream"](client)).content).toEqual([compaction]);
  expect((await ways.stream(client)).content[0].content).toBeNull();
});

test("sends a 200 that is not JSON", async () => {
  const { client } = await start([reply.notJson("<p>Sign in</p>")]);
  expect(await ways.json(client)).toBe("<p>Sign in</p>");
});

test("stalls until the client gives up", async () => {
  const { claude, client } = await start([reply.stall("Hi"), reply.stall()]);
  const stream = client.messages.stream(question);
  stream.on("contentBlock", () => stream.abort());
  await expect(stream.finalMessage()).rejects.toThrow(APIUserAbortError);
  await claude.requests[0].closed;
  await expect(client.messages.create(question, { timeout: 20 })).rejects.toThrow(APIConnectionTimeoutError);
});

test("a script that runs out, throws or gives no reply is an error that the SDK does not retry", async () => {
  const { claude, client } = await start([() => Promise.reject(new Error("Oops")), () => "Hello"]);
  for (const message of ["Oops", "`reply` did not build", "no reply left"]) {
    await expect(client.messages.create(question, { maxRetries: 2 })).rejects.toThrow(message);
    expect(claude.refusals.at(-1).message).toContain(message);
  }
  expect(claude.requests).toHaveLength(3);
  claude.append(reply.text("More"));
  expect((await ways.json(client))._request_id).toBe(claude.requests[3].id);
});

test("a refused request uses up no reply", async () => {
  const { claude, client } = await start([reply.text("First")]);
  await expect(client.messages.create({ ...question, top_k: 1 })).rejects.toMatchObject({ status: 400 });
  expect(claude.refusals).toMatchObject([{ status: 400, body: expect.stringContaining("top_k") }]);
  expect((await ways.json(client)).content[0].text).toBe("First");
});

test("a reply can be held back, and closing ends every wait", async () => {
  const { claude, client } = await start([() => new Promise(() => {}), reply.text("Second")]);
  const held = expect(ways.json(client)).rejects.toThrow(APIConnectionError);
  expect((await claude.request(0)).body).toEqual(question);
  expect((await ways.json(client)).content[0].text).toBe("Second");
  const never = expect(claude.request(2)).rejects.toThrow("closed before request 2");
  await Promise.all([claude.close(), held, never]);
});

test("one function answers many runs at once, each from its own history", async () => {
  const lookUp = reply.message([block.thinking(), block.call("find")]);
  const script = ({ step, results }) => (step === 0 ? lookUp : reply.text(results[0].content));
  const { claude, client } = await start(script, { keepRequests: false });
  const names = Array.from({ length: 20 }, (_, index) => `run ${index}`);
  const answers = names.map(async (name) => {
    const messages = [{ role: "user", content: name }];
    const { content } = await client.messages.create({ ...question, messages });
    const result = { type: "tool_result", tool_use_id: content[1].id, content: name };
    messages.push({ role: "assistant", content }, { role: "user", content: [result] });
    return (await client.messages.create({ ...question, messages })).content[0].text;
  });
  expect(await Promise.all(answers)).toEqual(names);
  expect(claude.requests).toEqual([]);
});

test("a thread's history counts towards the input tokens and the context window", async () => {
  const { client } = await start(() => reply.text("Go on."), { contextWindowTokens: 1000 });
  const send = (length, thread) =>
    client.beta.messages.create({ ...question, messages: [{ role: "user", content: "a".repeat(length) }], thread });
  const after = ({ id }) => ({ type: "continue", previous_message_id: id });
  const first = await send(3000, { type: "create" });
  const second = await send(1, after(first));
  expect(second.usage.input_tokens).toBeGreaterThan(first.usage.input_tokens);
  await expect(send(2000, after(second))).rejects.toThrow("prompt is too long");
});
