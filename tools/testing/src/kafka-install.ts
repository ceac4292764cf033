import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { type BrokerPlan, brokerSettings, KAFKA_VERSION } from './kafka-broker';

const CLUSTER_ID = 'd2FycHdhdGNoLXRlc3RzIQ';

const POM = `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>warpwatch</groupId>
  <artifactId>test-broker</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka_2.13</artifactId>
      <version>${KAFKA_VERSION}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.logging.log4j</groupId>
      <artifactId>log4j-slf4j-impl</artifactId>
      <version>2.24.3</version>
    </dependency>
  </dependencies>
</project>`;

/** Writes `server.properties` for a broker that keeps its data in `folder`/data. */
export async function writeSettings(folder: string, plan: BrokerPlan): Promise<string> {
  const settings = {
    ...brokerSettings('127.0.0.1', plan),
    'log.dirs': join(folder, 'data'),
  };
  const file = join(folder, 'server.properties');
  const lines = Object.entries(settings).map(([name, value]) => `${name}=${value}\n`);
  await writeFile(file, lines.join(''));
  return file;
}

/**
 * The cached folder that holds Kafka's jars in `libs`, and in `data` a formatted, empty log folder,
 * which saves each broker a start of the JVM.
 */
export async function installKafka(): Promise<string> {
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'warpwatch');
  const home = join(cache, `kafka-${KAFKA_VERSION}`);
  if (existsSync(home)) return home;

  process.stderr.write(`Fetching Apache Kafka ${KAFKA_VERSION} with Maven, once, into ${home}\n`);
  await mkdir(cache, { recursive: true });
  const staging = await mkdtemp(`${home}.partial-`);
  try {
    await writeFile(join(staging, 'pom.xml'), POM);
    await run(staging, 'mvn', [
      ...['--batch-mode', '--quiet', '-DoutputDirectory=libs', '-DincludeScope=runtime'],
      'org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies',
    ]);
    await run(staging, 'java', [
      ...['-cp', 'libs/*', 'kafka.tools.StorageTool', 'format', '--cluster-id', CLUSTER_ID],
      ...['--config', await writeSettings(staging, { port: 9092, controllerPort: 9093 })],
    ]);
    await rename(staging, home);
  } catch (error) {
    // Another test process may have finished first.
    if (!existsSync(home)) throw error;
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
  return home;
}

function run(cwd: string, command: string, args: string[]): Promise<void> {
  return new Promise((resolve, reject) => {
    execFile(command, args, { cwd }, (error, stdout) => {
      if (error) reject(new Error(`Could not install Kafka. ${error.message}\n${stdout}`));
      else resolve();
    });
  });
}
