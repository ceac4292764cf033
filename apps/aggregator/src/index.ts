export { startAggregator } from './aggregator';
export type { Aggregator, AggregatorOptions } from './aggregator';
export type { Prices } from './prices';
