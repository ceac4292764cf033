import { freePorts, type TestKafka } from './kafka-broker';
import { dockerRuns, startKafkaInDocker } from './kafka-docker';
import { javaAndMavenRun, startKafkaOnJava } from './kafka-java';
import { createSecurity } from './kafka-security';

// Jest's globals. Importing them would break the programs that use this package outside Jest.
type Block = (name: string, body: () => void) => void;
type Hook = (body: () => Promise<void>, timeoutMs?: number) => void;
declare const describe: Block & { skip: Block };
declare const test: Block;
declare const beforeAll: Hook;
declare const afterAll: Hook;

const COLD_START_TIMEOUT_MS = 1_200_000;

const NO_KAFKA =
  'A real Kafka needs a running Docker, or Java 17 or newer and Maven ' +
  '(Debian and Ubuntu: sudo apt-get install default-jre-headless maven).';

function findLauncher(): typeof startKafkaOnJava | null {
  if (dockerRuns()) return startKafkaInDocker;
  return javaAndMavenRun() ? startKafkaOnJava : null;
}

interface BrokerOptions {
  /** Adds listeners for TLS and SASL, which takes some seconds, and `openssl`. */
  readonly secure?: boolean;
}

/** Starts an empty broker on loopback, on `port` or a free one. The first call downloads Kafka. */
export async function startKafka(
  port?: number,
  { secure }: BrokerOptions = {},
): Promise<TestKafka> {
  const launch = findLauncher();
  if (!launch) throw new Error(NO_KAFKA);
  const free = (await freePorts(5)).filter((other) => other !== port);
  const security = secure ? createSecurity(free[2]!, free[3]!) : undefined;
  return launch({ port: port ?? free[0]!, controllerPort: free[1]!, security });
}

/**
 * A `describe` block with a broker of its own, which `kafka()` gives inside tests and hooks.
 * Where no broker can run, the block is skipped loudly; under `CI=true` it fails.
 */
export function describeWithKafka(
  name: string,
  body: (kafka: () => TestKafka) => void,
  options?: BrokerOptions,
): void {
  let running: TestKafka | undefined;
  const kafka = (): TestKafka => {
    if (!running) throw new Error('Kafka is not running: call kafka() inside a test or a hook.');
    return running;
  };

  if (findLauncher()) {
    describe(name, () => {
      beforeAll(async () => {
        running = await startKafka(undefined, options);
      }, COLD_START_TIMEOUT_MS);
      // Nested, so that the body's own hooks finish before the broker stops.
      describe('with a real broker', () => body(kafka));
      afterAll(async () => running?.stop());
    });
  } else if (process.env.CI === 'true') {
    test(name, () => {
      throw new Error(`CI must not skip the Kafka tests. ${NO_KAFKA}`);
    });
  } else {
    const rule = '!'.repeat(80);
    process.stderr.write(`\n${rule}\nSKIPPED: ${name}\n${NO_KAFKA}\n${rule}\n\n`);
    describe.skip(name, () => body(kafka));
  }
}
