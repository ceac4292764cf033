// Which agents to ask, and how each is reached.
import { isIPv6 } from 'node:net';
import type { Readable } from 'node:stream';
import {
  CAPTURE_PATH,
  DEFAULT_SOCKET,
  requestOnSocket,
  type CaptureRequest,
  type CaptureTarget,
} from '@warpwatch/collector';
import { UsageError } from '../output';
import { parseUrl, type Settings } from '../settings/declared';
import { readControlToken, readToken } from '../settings/token';
import { nodesOf } from './fleet-nodes';
import { ask, urlAt } from './http';
import { privateSocketsOf } from './private-sockets';

const DEFAULT_AGENT_URL = 'http://{node}:9470';
const HOST_NAME = /^(?=.{1,253}$)\w[\w-]*(?:\.\w[\w-]*)*\.?$/;

export interface AgentAddress {
  readonly name: string;
  /** It is asked only in case it has some of the processes. */
  readonly isGuess?: boolean;
  open(request: CaptureRequest): Promise<Readable>;
}

function onSocket(path: string, isGuess = false): AgentAddress {
  return {
    name: path,
    isGuess,
    open: (request) => Promise.resolve(requestOnSocket(path, request)),
  };
}

function atUrl(base: string, token: string): AgentAddress {
  const url = urlAt(base, CAPTURE_PATH);
  const name = url.origin + url.pathname.slice(0, -CAPTURE_PATH.length);
  return { name, open: (request) => ask(url, token, request) };
}

/** A node's name is users' text, and must not be able to send the token elsewhere. */
function atNode(node: string, template: string, token: string): AgentAddress {
  const host = isIPv6(node) ? `[${node}]` : node;
  const url = template.replaceAll('{node}', () => host);
  if ((isIPv6(node) || HOST_NAME.test(node)) && URL.canParse(url)) return atUrl(url, token);
  const problem = new Error('that is not a host name; give its address with --agent');
  return { name: JSON.stringify(node), open: () => Promise.reject(problem) };
}

function checkedUrl(text: string): string {
  try {
    return parseUrl(text);
  } catch (cause) {
    throw new UsageError(`--agent must be a URL such as http://node-1:9470, not "${text}"`, {
      cause,
    });
  }
}

export async function findAgents(
  target: CaptureTarget,
  settings: Settings,
  urls: readonly string[],
): Promise<AgentAddress[]> {
  const { aggregator, cluster, socket = DEFAULT_SOCKET } = settings;
  if (urls.length === 0 && aggregator === undefined) {
    const own = privateSocketsOf(target).filter((it) => it !== socket);
    return [...own.map((path) => onSocket(path)), onSocket(socket, own.length > 0)];
  }
  const token = await readControlToken(settings);
  if (token === undefined) {
    throw new UsageError(
      "a capture over the network needs the agents' control token: give --control-token-file, or set WARPWATCH_CONTROL_TOKEN",
    );
  }
  const agents = urls.map((url) => atUrl(checkedUrl(url), token));
  if (aggregator !== undefined && urls.length === 0) {
    const nodes = await nodesOf(target, aggregator, { token: await readToken(settings), cluster });
    const template = settings['agent-url'] ?? DEFAULT_AGENT_URL;
    agents.push(...nodes.map((node) => atNode(node, template, token)));
  }
  return [...new Map(agents.map((agent) => [agent.name, agent])).values()];
}
