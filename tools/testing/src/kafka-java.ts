import { execFile, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { cp, mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { BROKER_STARTED, type BrokerPlan, START_TIMEOUT_MS, type TestKafka } from './kafka-broker';
import { installKafka, writeSettings } from './kafka-install';
import { scramCommands } from './kafka-security';

const OLDEST_JAVA = 17;

const JVM_FLAGS = ['-Xmx512m', '-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1', '-XX:-UsePerfData'];

const LOG_SETTINGS = `appender.out.type=Console
appender.out.name=out
rootLogger.level=WARN
rootLogger.appenderRef.out.ref=out
logger.server.name=kafka.server.KafkaRaftServer
logger.server.level=INFO
`;

// Both wait for standard input to close. The pipe closes however this process ends, so even
// SIGKILL leaves no broker and no data behind.
const RUN_TETHERED = 'exec 3<&0; (read -r _ <&3; kill -9 $$) & exec "$@"';
const DELETE_AT_END = 'read -r _; sleep 0.1; rm -rf "$0"';

export function javaAndMavenRun(): boolean {
  const java = spawnSync('java', ['-version'], { encoding: 'utf8' });
  if (java.status !== 0) return false;
  const version = Number(/version "(\d+)/.exec(java.stderr)?.[1]);
  return version >= OLDEST_JAVA && spawnSync('sh', ['-c', 'command -v mvn']).status === 0;
}

export async function startKafkaOnJava(plan: BrokerPlan): Promise<TestKafka> {
  const { port, security } = plan;
  const home = await installKafka();
  const folder = await mkdtemp(join(tmpdir(), 'warpwatch-kafka-'));
  const janitor = spawn('sh', ['-c', DELETE_AT_END, folder]);
  const deleted = once(janitor, 'close');
  await cp(join(home, 'data'), join(folder, 'data'), { recursive: true });
  const logSettings = join(folder, 'log4j2.properties');
  await writeFile(logSettings, LOG_SETTINGS);
  const java = [
    ...JVM_FLAGS,
    `-Dlog4j2.configurationFile=${logSettings}`,
    '-cp',
    join(home, 'libs', '*'),
  ];
  const settings = await writeSettings(folder, plan);

  let kill: (() => Promise<void>) | undefined;
  const kafka: TestKafka = {
    brokers: [`127.0.0.1:${port}`],
    security,
    kill: async () => kill?.(),
    async restart() {
      kill = await launch([...java, 'kafka.Kafka', settings]);
    },
    async stop() {
      await kafka.kill();
      janitor.stdin.destroy();
      await deleted;
    },
  };
  try {
    await kafka.restart();
    for (const args of security ? scramCommands(port, security) : []) {
      await promisify(execFile)('java', [...java, 'kafka.admin.ConfigCommand', ...args]);
    }
  } catch (error) {
    await kafka.stop();
    throw error;
  }
  return kafka;
}

/** Resolves, once the broker serves, to a function that kills it. */
async function launch(javaArgs: string[]): Promise<() => Promise<void>> {
  const broker = spawn('sh', ['-c', RUN_TETHERED, 'sh', 'java', ...javaArgs]);
  const closed = once(broker, 'close');
  const kill = async (): Promise<void> => {
    broker.stdin.destroy();
    await closed;
  };

  let logTail = '';
  const started = new Promise<true>((resolve) => {
    const onOutput = (chunk: Buffer): void => {
      logTail = logTail.slice(-4000) + chunk.toString();
      if (BROKER_STARTED.test(logTail)) resolve(true);
    };
    broker.stdout.on('data', onOutput);
    broker.stderr.on('data', onOutput);
  });
  const deadline = setTimeout(() => void kill(), START_TIMEOUT_MS);
  const running = await Promise.race([started, closed.then(() => false)]);
  clearTimeout(deadline);
  if (!running) throw new Error(`Kafka did not start. Its log ends:\n${logTail}`);
  return kill;
}
