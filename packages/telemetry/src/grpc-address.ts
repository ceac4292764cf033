import { isIP } from 'node:net';
import type { ChannelCredentials } from '@grpc/grpc-js';

interface Connector {
  /** Private to grpc-js, and absent without TLS. */
  readonly connectionOptions?: { servername?: string };
}

/**
 * grpc-js sends even an IP address as TLS's server name, which Node 26 refuses, and it has no
 * setting for that. Without a name, the certificate is still checked against the address.
 */
export function allowIpAddresses(credentials: ChannelCredentials): ChannelCredentials {
  const create = credentials._createSecureConnector.bind(credentials);
  credentials._createSecureConnector = (...args) => {
    const connector = create(...args);
    const { connectionOptions } = connector as Connector;
    if (connectionOptions && isIP(connectionOptions.servername ?? '')) {
      delete connectionOptions.servername;
    }
    return connector;
  };
  return credentials;
}
