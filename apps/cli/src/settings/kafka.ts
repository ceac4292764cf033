// How to reach Kafka. Files are read once, at the start.
import { isUtf8 } from 'node:buffer';
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { closeSync, openSync, readSync } from 'node:fs';
import { cannotRead } from '@warpwatch/traces';
import type { KafkaOptions, KafkaReplicaOptions } from '@warpwatch/bus';
import { UsageError } from '../output';
import type { Settings } from './declared';

const MAX_FILE_BYTES = 1 << 20;
const PASSWORD_VARIABLE = 'WARPWATCH_KAFKA_PASSWORD';

/** Null without brokers. Throws if the settings don't fit together, and never quotes a secret. */
export function kafkaOptionsOf(
  settings: Settings,
  env: NodeJS.ProcessEnv = process.env,
): Omit<KafkaReplicaOptions, 'onWarning'> | null {
  if (!settings.kafka) return null;
  const msOf = (seconds?: number): number | undefined => seconds && Math.round(seconds * 1000);
  return {
    brokers: settings.kafka,
    topic: settings.topic,
    tls: tlsOf(settings),
    sasl: saslOf(settings, env),
    checkpointIntervalMs: msOf(settings['checkpoint-interval']),
    sessionTimeoutMs: msOf(settings['session-timeout']),
  };
}

function tlsOf(settings: Settings): KafkaOptions['tls'] {
  const {
    'kafka-tls': tls,
    'kafka-ca': caPath,
    'kafka-cert': certPath,
    'kafka-key': keyPath,
  } = settings;
  if ((caPath ?? certPath ?? keyPath) === undefined) return tls ? {} : undefined;
  if (tls === false)
    throw new UsageError(
      '--kafka-ca, --kafka-cert and --kafka-key need TLS, but kafka-tls is false',
    );
  if ((certPath === undefined) !== (keyPath === undefined))
    throw new UsageError('--kafka-cert and --kafka-key go together');

  const ca =
    caPath === undefined
      ? undefined
      : readPem(caPath, 'a PEM certificate', (pem) => new X509Certificate(pem)).pem;
  if (certPath === undefined || keyPath === undefined) return { ca };
  const cert = readPem(certPath, 'a PEM certificate', (pem) => new X509Certificate(pem));
  const key = readPem(keyPath, 'a PEM private key without a passphrase', createPrivateKey);
  if (!cert.parsed.checkPrivateKey(key.parsed))
    throw new UsageError(`${keyPath} is not the key of ${certPath}`);
  return { ca, cert: cert.pem, key: key.pem };
}

function saslOf(settings: Settings, env: NodeJS.ProcessEnv): KafkaOptions['sasl'] {
  const { 'kafka-sasl': mechanism, 'kafka-user': username, 'kafka-password-file': path } = settings;
  if (mechanism === undefined) {
    if ((username ?? path) === undefined) return undefined;
    throw new UsageError('--kafka-user and --kafka-password-file need --kafka-sasl');
  }
  const password =
    path === undefined ? env[PASSWORD_VARIABLE] : readText(path).replace(/\n\s*$/, '');
  if (path !== undefined && !/^.+$/.test(password!))
    throw new UsageError(`${path} must hold the password, on one line`);
  if (username === undefined || !password) {
    throw new UsageError(
      `--kafka-sasl needs --kafka-user, and a password in --kafka-password-file or ${PASSWORD_VARIABLE}`,
    );
  }
  return { mechanism, username, password };
}

/** OpenSSL takes a file that holds no certificate for an empty list, and says nothing. */
function readPem<Parsed>(
  path: string,
  expected: string,
  parse: (pem: string) => Parsed,
): { pem: string; parsed: Parsed } {
  const pem = readText(path);
  try {
    return { pem, parsed: parse(pem) };
  } catch (cause) {
    throw new UsageError(`${path} must hold ${expected}`, { cause });
  }
}

function readText(path: string): string {
  const bytes = Buffer.alloc(MAX_FILE_BYTES + 1);
  let sizeBytes = 0;
  try {
    const file = openSync(path, 'r');
    try {
      for (let got = 1; got > 0 && sizeBytes < bytes.length; sizeBytes += got) {
        got = readSync(file, bytes, sizeBytes, bytes.length - sizeBytes, null);
      }
    } finally {
      closeSync(file);
    }
  } catch (cause) {
    throw cannotRead(path, cause);
  }
  if (sizeBytes > MAX_FILE_BYTES) throw new UsageError(`${path} is over the limit of 1 MiB`);
  const content = bytes.subarray(0, sizeBytes);
  if (content.includes(0) || !isUtf8(content)) throw new UsageError(`${path} is not UTF-8 text`);
  return new TextDecoder().decode(content).replace(/\r\n?/g, '\n');
}
