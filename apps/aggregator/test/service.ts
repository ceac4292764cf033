import { InProcessBus } from '@warpwatch/bus';
import { fleetFolds } from '@warpwatch/ledger';
import pino from 'pino';
import { startAggregator } from '../src';

export const log = pino({ level: 'silent' });
export const listen = { host: '127.0.0.1', port: 0 };

const opened = [];
export const closeLater = (thing) => (opened.push(thing), thing);
afterEach(async () => {
  jest.restoreAllMocks();
  await Promise.all(opened.splice(0).map((thing) => thing.close()));
});

export const start = async (replica, options = {}) =>
  closeLater(await startAggregator({ replica, listen, log, ...options }));

/** An aggregator that has read these windows. A test can set its replica's role and readiness. */
export async function startWith(windows, options = {}) {
  const bus = new InProcessBus();
  const replica = { ...bus.replica(fleetFolds) };
  const aggregator = await start(replica, options);
  bus.publish(windows);
  return { ...aggregator, bus, replica };
}

export const setClock = (epochMs) => jest.spyOn(Date, 'now').mockReturnValue(epochMs);
export const get = ({ url }, path) => fetch(`${url}/api/v1/${path}`);
export const json = async (server, path) => (await get(server, path)).json();
export const status = async ({ url }, path) => (await fetch(`${url}${path}`)).status;
export const scrape = async ({ url }) => (await fetch(`${url}/metrics`)).text();
