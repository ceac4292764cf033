export type { PublisherStats, WindowPublisher, WindowSubscriber } from './bus';
export { InProcessBus } from './in-process';
export type { KafkaOptions } from './kafka/link';
export { KafkaPublisher } from './kafka/publisher';
export { KafkaReplica, type KafkaReplicaOptions } from './kafka/replica';
export { KafkaSubscriber } from './kafka/subscriber';
export type { WindowQueue } from './queue';
export type { Replica } from './replica';
export { openSpool } from './spool/open';
