// A backend for a quarter of a million spans. Decoding all their attributes would take 15 s.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { parse } from 'protobufjs';

const { root } = parse(`
  syntax = "proto3";
  message Request { repeated Resource resources = 1; }
  message Resource { repeated Scope scopes = 2; }
  message Scope { repeated bytes spans = 2; }
  message Span { bytes spanId = 2; bytes parentSpanId = 4; string name = 5; }
  message Value { oneof kind { string text = 1; int64 integer = 3; } }
`);
const [Request, Span, Value] = ['Request', 'Span', 'Value'].map((name) => root.lookupType(name));

/** An attribute's value follows its key, after a tag. */
function valueOf(span, key) {
  const at = span.indexOf(key);
  if (at < 0) return undefined;
  const value = Value.decodeDelimited(span.subarray(at + key.length + 1));
  return value.kind === 'text' ? value.text : value.integer.toNumber();
}

/** Keeps each span's name and ids, and the attributes in `keys`, under the names given there. */
export async function startSpanSkimmer(keys) {
  const wanted = Object.entries(keys).map(([name, key]) => [name, Buffer.from(key)]);
  const spans = [];
  function keep(bytes) {
    const { name, spanId, parentSpanId } = Span.decode(bytes);
    const span = {
      name,
      spanId: spanId.toString('hex'),
      parentSpanId: parentSpanId.toString('hex'),
    };
    for (const [field, key] of wanted) span[field] = valueOf(bytes, key);
    spans.push(span);
  }
  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    response.end();
    if (request.url !== '/v1/traces') return;
    for (const { scopes } of Request.decode(body).resources) {
      for (const scope of scopes) scope.spans.forEach(keep);
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    spans,
    close: () => once(server.close(), 'close'),
  };
}
