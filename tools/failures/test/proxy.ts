// A relay between one aggregator and the broker, which can stop it at a chosen request.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

const HOST = '127.0.0.1';
const API_NAMES = { 0: 'produce', 8: 'commit', 11: 'join', 12: 'heartbeat' };

export async function startProxy(broker, { bytesPerSecond = Infinity } = {}) {
  const brokerPort = Number(broker.split(':')[1]);
  const sockets = new Set();
  const requests = [];
  let trap = null;

  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ host: HOST, port: brokerPort, noDelay: true });
    const relay = async (from, to, pass) => {
      sockets.add(from.on('error', () => undefined));
      try {
        for await (const frame of framesOf(from)) to.write(await pass(frame));
      } catch {
        // A killed process resets its connections.
      }
      to.end();
      sockets.delete(from);
    };
    void relay(client, upstream, async (frame) => {
      requests.push(kindOf(frame));
      if (trap?.isAt(requests.slice(trap.from))) {
        const { spring } = trap;
        trap = null;
        await new Promise((release) => spring(release));
      }
      return frame;
    });
    void relay(upstream, client, async (frame) => {
      if (bytesPerSecond < Infinity) await sleep((1000 * frame.length) / bytesPerSecond);
      // The broker gives out its own address, at which the client would go around the proxy.
      const at = frame.indexOf(addressOf(brokerPort));
      if (at >= 0) addressOf(port).copy(frame, at);
      return frame;
    });
  });
  await once(server.listen(0, HOST), 'listening');
  const { port } = server.address();

  return {
    broker: `${HOST}:${port}`,
    /** The kind of each request so far. */
    requests,
    /**
     * Holds back the first request for which `isAt` is true, given the kinds from now up to its own.
     * The result gains `release`, which lets it through, once that request has come.
     */
    hold(isAt) {
      const held = {};
      trap = { isAt, from: requests.length, spring: (release) => (held.release = release) };
      return held;
    },
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

/** Each request and response starts with its size. */
async function* framesOf(socket) {
  let parts = [];
  let sizeBytes = 0;
  for await (const data of socket) {
    parts.push(data);
    sizeBytes += data.length;
    while (sizeBytes >= 4) {
      const frameBytes = 4 + Buffer.concat(parts, 4).readInt32BE();
      if (sizeBytes < frameBytes) break;
      const bytes = Buffer.concat(parts);
      parts = [bytes.subarray(frameBytes)];
      sizeBytes -= frameBytes;
      yield bytes.subarray(0, frameBytes);
    }
  }
}

/** A write is known by its keys, and a deletion by the length of -1 that follows its key. */
function kindOf(frame) {
  const api = API_NAMES[frame.readInt16BE(4)] ?? 'other';
  if (api !== 'produce') return api;
  const text = frame.toString('latin1');
  if (text.includes('"chunks":')) return 'manifest';
  if (text.includes('{"version":1}')) return 'claim';
  const [key] = /(chunk|manifest)\/\d+\/\d+|claim\/[\w-]{36}/.exec(text);
  return frame[text.indexOf(key) + key.length] === 1 ? 'deletions' : 'chunks';
}

function addressOf(port) {
  return Buffer.concat([Buffer.from(HOST), Buffer.from([0, 0, port >> 8, port & 255])]);
}
