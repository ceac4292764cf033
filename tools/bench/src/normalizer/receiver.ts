import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { decodeOtlpMetrics, type OtlpMetric } from '@warpwatch/testing';
import { Reader } from 'protobufjs';

/** The field numbers that lead from a request to its spans. */
const PATH_TO_SPANS = [1, 2, 2];

function countSpans(message: Uint8Array, depth = 0): number {
  if (depth === PATH_TO_SPANS.length) return 1;
  let count = 0;
  for (const reader = Reader.create(message); reader.pos < reader.len;) {
    const tag = reader.uint32();
    if (tag >>> 3 === PATH_TO_SPANS[depth]) count += countSpans(reader.bytes(), depth + 1);
    else reader.skipType(tag & 7);
  }
  return count;
}

/** An OTLP backend that counts spans. Every answer to a GET is that count. */
export class Receiver {
  spans = 0;
  private readonly series = new Map<string, OtlpMetric>();
  private readonly server = createServer((request, response) => {
    const chunks: Buffer[] = [];
    request.on('data', (chunk: Buffer) => chunks.push(chunk));
    request.on('end', () => {
      if (request.url === '/v1/traces') this.spans += countSpans(Buffer.concat(chunks));
      if (request.url === '/v1/metrics') this.keep(decodeOtlpMetrics(Buffer.concat(chunks)));
      response.end(request.method === 'GET' ? String(this.spans) : undefined);
    });
  });

  static async start(): Promise<Receiver> {
    const receiver = new Receiver();
    await once(receiver.server.listen(0, '127.0.0.1').unref(), 'listening');
    return receiver;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  /** The latest point of each series with that name and those attributes. */
  points(name: string, attributes: Readonly<Record<string, string>> = {}): OtlpMetric[] {
    return [...this.series.values()].filter(
      (point) =>
        point.name === name &&
        Object.entries(attributes).every(([key, value]) => point.attributes[key] === value),
    );
  }

  private keep(points: readonly OtlpMetric[]): void {
    for (const point of points) {
      this.series.set(JSON.stringify([point.name, point.attributes]), point);
    }
  }
}
