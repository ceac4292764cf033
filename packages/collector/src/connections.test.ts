import { Connections } from './connections';
import { Quota } from './quota';

test.each([
  ['a process gets 32 places', 7, 32],
  ["peers that cannot be told apart get all of their tenant's places", 0, 512],
])('%s, and again once they are given back', (_, pid, places) => {
  const connections = new Connections(new Quota(1024));
  const peer = { pid, tenant: 1001 };
  for (let round = 0; round < 2; round++) {
    const taken = Array.from({ length: 600 }).filter(() => connections.take(peer) === null);
    expect(taken).toHaveLength(places);
    taken.forEach(() => connections.give(peer));
  }
});
