export type { PublisherStats, WindowPublisher, WindowSubscriber } from './bus';
export { InProcessBus } from './in-process';
export type { KafkaOptions } from './kafka/link';
export { KafkaPublisher } from './kafka/publisher';
export { KafkaSubscriber } from './kafka/subscriber';
export type { Replica } from './replica';
export { openSpool } from './spool/open';
