import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** The ways into a broker that was started with `secure`. Certificates and keys are PEM. */
export interface TestSecurity {
  /** TLS, which needs the client's certificate. */
  readonly tlsPort: number;
  /** PLAIN, SCRAM-SHA-256 and SCRAM-SHA-512, over TLS. */
  readonly saslPort: number;
  /** Self-signed, for 127.0.0.1. */
  readonly broker: KeyPair;
  readonly client: KeyPair;
  readonly username: string;
  readonly password: string;
}

interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

export function createSecurity(tlsPort: number, saslPort: number): TestSecurity {
  const [broker, client] = [selfSigned('broker'), selfSigned('client')];
  return { tlsPort, saslPort, broker, client, username: 'tester', password: 'open-sesame' };
}

function selfSigned(name: string): KeyPair {
  const cwd = mkdtempSync(join(tmpdir(), 'warpwatch-keys-'));
  try {
    const args = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=${name} -addext subjectAltName=IP:127.0.0.1 -keyout key -out cert`;
    execFileSync('openssl', args.split(' '), { cwd, stdio: 'pipe' });
    const read = (file: string): string => readFileSync(join(cwd, file), 'utf8');
    return { cert: read('cert'), key: read('key') };
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

export function securitySettings(security: TestSecurity): Record<string, string> {
  const { broker, client, username, password } = security;
  const oneLine = (pem: string): string => pem.replaceAll('\n', ' ');
  const modules = 'org.apache.kafka.common.security';
  const scram = `${modules}.scram.ScramLoginModule required;`;
  return {
    'ssl.keystore.type': 'PEM',
    'ssl.keystore.key': oneLine(broker.key),
    'ssl.keystore.certificate.chain': oneLine(broker.cert),
    'ssl.truststore.type': 'PEM',
    'ssl.truststore.certificates': oneLine(client.cert),
    'listener.name.tls.ssl.client.auth': 'required',
    'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512',
    'listener.name.sasl.plain.sasl.jaas.config': `${modules}.plain.PlainLoginModule required user_${username}="${password}";`,
    'listener.name.sasl.scram-sha-256.sasl.jaas.config': scram,
    'listener.name.sasl.scram-sha-512.sasl.jaas.config': scram,
  };
}

/** Arguments of Kafka's ConfigCommand, which takes one mechanism of a user at a time. */
export function scramCommands(port: number, { username, password }: TestSecurity): string[][] {
  return ['SCRAM-SHA-256', 'SCRAM-SHA-512'].map((mechanism) => [
    ...['--bootstrap-server', `127.0.0.1:${port}`, '--alter', '--user', username],
    ...['--add-config', `${mechanism}=[password=${password}]`],
  ]);
}
