import { readFile } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { get } from 'node:https';
import { join } from 'node:path';

/** A list of 250 pods takes about 4 MiB. */
const MAX_BODY_BYTES = 32 << 20;
/** Twice what etcd stores of one object. */
const MAX_EVENT_BYTES = 3 << 20;
const ANSWER_LIMIT_MS = 15_000;
const METADATA_ONLY = 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1';

export interface ApiAddress {
  readonly url: string;
  /** Holds `token` and `ca.crt`. */
  readonly accountFolder: string;
}

export class ApiError extends Error {
  constructor(readonly status: number) {
    super(`it answered ${status}${status === 403 ? '; check the RBAC rules' : ''}`);
  }
}

/** The little that the agent asks of the API server. */
export class Api {
  constructor(
    private readonly address: ApiAddress,
    private readonly signal: AbortSignal,
  ) {}

  async read(path: string, part: 'all' | 'metadata' = 'all'): Promise<unknown> {
    const accept = `${part === 'all' ? '' : `${METADATA_ONLY},`}application/json`;
    const chunks: Buffer[] = [];
    let sizeBytes = 0;
    const response: AsyncIterable<Buffer> = await this.open(path, accept, ANSWER_LIMIT_MS);
    for await (const chunk of response) {
      sizeBytes += chunk.length;
      if (sizeBytes > MAX_BODY_BYTES) throw new Error('its answer is over 32 MiB');
      chunks.push(chunk);
    }
    return parseJson(Buffer.concat(chunks));
  }

  /** Each line of a watch, until the server ends it or is silent for the limit. */
  async *watch(path: string, limitMs: number): AsyncGenerator {
    let rest: Buffer = Buffer.alloc(0);
    const response: AsyncIterable<Buffer> = await this.open(path, 'application/json', limitMs);
    for await (const chunk of response) {
      rest = Buffer.concat([rest, chunk]);
      for (let end = rest.indexOf('\n'); end >= 0; end = rest.indexOf('\n')) {
        if (end > 0) yield parseJson(rest.subarray(0, end));
        rest = rest.subarray(end + 1);
      }
      if (rest.length > MAX_EVENT_BYTES) throw new Error('an event is over 3 MiB');
    }
  }

  private async open(path: string, accept: string, limitMs: number): Promise<IncomingMessage> {
    const { url, accountFolder } = this.address;
    // Read each time, since the kubelet replaces them.
    const token = await readFile(join(accountFolder, 'token'), 'utf8');
    const ca = await readFile(join(accountFolder, 'ca.crt'));
    const headers = { accept, authorization: `Bearer ${token.trim()}`, 'user-agent': 'warpwatch' };
    const options = { ca, headers, signal: this.signal, timeout: limitMs, agent: false };
    return new Promise((resolve, reject) => {
      const request = get(url.replace(/\/$/, '') + path, options, (response) => {
        if (response.statusCode === 200) return resolve(response);
        response.destroy();
        reject(new ApiError(response.statusCode ?? 0));
      });
      request.on('error', reject).on('timeout', () => request.destroy(new Error('it is silent')));
    });
  }
}

function parseJson(bytes: Buffer): unknown {
  try {
    return JSON.parse(bytes.toString());
  } catch {
    // The parser's message quotes the text, and a pod's variables can be secrets.
    throw new Error('its answer is not JSON');
  }
}
