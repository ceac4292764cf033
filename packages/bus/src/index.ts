export type { PublisherStats, WindowPublisher } from './bus';
export { InProcessBus } from './in-process';
export type { KafkaOptions } from './kafka/link';
export { KafkaPublisher } from './kafka/publisher';
export { KafkaReplica } from './kafka/replica';
export type { KafkaReplicaOptions } from './kafka/replica';
export type { WindowQueue } from './queue';
export type { Replica } from './replica';
export { openSpool } from './spool/open';
