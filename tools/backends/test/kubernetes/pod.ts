// What a kubelet does with a pod's spec: volumes, variables, namespaces, users and capabilities.
// It leaves out cgroups, seccomp and the network, and needs root.
import { chmodSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { eventually, FAKE_APP, freePorts, ROOT } from '@warpwatch/testing';
import { scratchFile, start } from '../servers';
import { named } from './render';

export const NODE = 'node-a';
const SYSTEM = ['/usr', '/bin', '/lib', '/lib64', '/dev'];
const IMAGES = {
  warpwatch: {
    '/opt/warpwatch/dist': join(ROOT, 'dist'),
    '/opt/bin/node': process.execPath,
    // conda-forge's Node keeps its libraries beside its folder.
    '/opt/lib': join(process.execPath, '../../lib'),
  },
  app: { '/app': dirname(FAKE_APP) },
};

const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;

export function folderOf(files = {}, mode = 0o755, folder = scratchFile('volume')) {
  mkdirSync(folder, { recursive: true });
  chmodSync(folder, mode);
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

/** Builds a root of `mounts` in a new mount namespace, and runs the script's arguments in it. */
function mountScript(mounts, isRootReadOnly) {
  const root = folderOf();
  mkdirSync(`${root}/opt/bin`, { recursive: true });
  symlinkSync('/opt/warpwatch/dist/warpwatch.js', `${root}/opt/bin/warpwatch`);
  const lines = mounts.map(({ from, to, readOnly }) => {
    const [source, target] = [quote(from), quote(root + to)];
    const make = `if [ -d ${source} ]; then mkdir -p ${target}; else touch ${target}; fi`;
    const bind = `mount --${readOnly ? 'bind -o ro' : 'rbind'} ${source} ${target}`;
    return `if [ -e ${source} ]; then ${make}; ${bind}; fi`;
  });
  const seal = isRootReadOnly ? `mount -o remount,bind,ro ${root}` : '';
  return [`mount --bind ${root} ${root}`, ...lines, seal, `exec chroot ${root} "$@"`].join('\n');
}

/** `host` stands for the node's root folder, and `objects` has the ConfigMaps and Secrets. */
export function createPod({ metadata = {}, spec }, { host, objects = [], account, env = {} } = {}) {
  if (process.getuid() !== 0) throw new Error('Running pods in namespaces needs root.');
  const labels = Object.entries(metadata.labels ?? {}).map(([key, it]) => `${key}="${it}"`);
  const fields = {
    'metadata.name': metadata.name,
    'metadata.namespace': metadata.namespace,
    'metadata.labels': labels.join('\n'),
    'spec.nodeName': NODE,
  };
  function dataOf(kind, { name, optional, items }) {
    const object = named(objects, kind, name);
    if (!object && !optional) throw new Error(`the pod waits for the ${kind} ${name}`);
    const data = object?.data ?? object?.stringData ?? {};
    return items ? Object.fromEntries(items.map(({ key, path }) => [path, data[key]])) : data;
  }
  function filesOf({ configMap, secret, downwardAPI }) {
    if (!downwardAPI) return dataOf(secret ? 'Secret' : 'ConfigMap', secret ?? configMap);
    return Object.fromEntries(downwardAPI.items.map((it) => [it.path, valueOf(it)]));
  }
  const valueOf = ({ fieldRef, secretKeyRef }) =>
    fieldRef ? fields[fieldRef.fieldPath] : dataOf('Secret', secretKeyRef)[secretKeyRef.key];

  const volumes = {};
  for (const { name, hostPath, projected } of spec.volumes) {
    if (projected) volumes[name] = folderOf(Object.assign({}, ...projected.sources.map(filesOf)));
    else volumes[name] = hostPath ? join(host, hostPath.path) : folderOf({}, 0o777);
    if (hostPath?.type === 'DirectoryOrCreate') mkdirSync(volumes[name], { recursive: true });
  }

  /** `options` can have another `command`, more `env` and `mounts`, and `input`. */
  function run(name, options = {}) {
    const all = [...(spec.initContainers ?? []), ...spec.containers];
    const container = all.find((it) => it.name === name);
    const variables = { PATH: '/opt/bin:/usr/bin:/bin', ...env };
    const expand = (text) =>
      text.replace(/\$\$|\$\((\w+)\)/g, (whole, key) => (key ? (variables[key] ?? whole) : '$'));
    for (const { configMapRef, secretRef } of container.envFrom ?? []) {
      Object.assign(
        variables,
        dataOf(secretRef ? 'Secret' : 'ConfigMap', secretRef ?? configMapRef),
      );
    }
    for (const it of container.env ?? []) {
      variables[it.name] = it.valueFrom ? valueOf(it.valueFrom) : expand(it.value);
    }
    const image = IMAGES[container.image.split(':')[0]];
    const token = account && { '/var/run/secrets/kubernetes.io/serviceaccount': folderOf(account) };
    const mounts = [
      ...[...SYSTEM, '/proc'].map((to) => ({ from: to, to, readOnly: !/dev|proc/.test(to) })),
      ...Object.entries({ ...image, ...token, ...options.mounts }).map(([to, from]) => {
        return { from, to, readOnly: true };
      }),
      ...container.volumeMounts.map((it) => ({ ...it, from: volumes[it.name], to: it.mountPath })),
    ];
    const security = { ...spec.securityContext, ...container.securityContext };
    const capabilities = ['-all', ...(security.capabilities.add ?? []).map((it) => `+${it}`)];
    const ownCommand = [...(container.command ?? ['warpwatch']), ...(container.args ?? [])];
    const running = start(
      [
        ...['unshare', '--mount'],
        ...(spec.hostPID ? [] : ['--pid', '--fork', '--kill-child', '--mount-proc']),
        ...['sh', '-ec', mountScript(mounts, security.readOnlyRootFilesystem), 'sh'],
        ...['setpriv', `--reuid=${security.runAsUser}`, `--regid=${security.runAsGroup ?? 0}`],
        ...['--clear-groups', '--no-new-privs', '--pdeathsig=KILL', '--inh-caps=-all'],
        `--bounding-set=${capabilities.join().toLowerCase()}`,
        ...['env', '-i'],
        ...Object.entries({ ...variables, ...options.env }).map((pair) => pair.join('=')),
        ...(options.command ?? ownCommand.map(expand)),
      ],
      { input: options.input },
    );
    /** SIGTERM goes to the container's first process, as the kubelet sends it. */
    function stop() {
      const { pid } = running.child;
      const first = spec.hostPID ? pid : readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8');
      process.kill(Number(first) || pid, 'SIGTERM');
      return running.ended;
    }
    return { ...running, stop, container };
  }

  /** Runs a container on a free loopback port, until it has passed its probes. */
  async function serve(name, options = {}) {
    const listen = `127.0.0.1:${(await freePorts(1))[0]}`;
    const running = run(name, { ...options, env: { ...options.env, WARPWATCH_LISTEN: listen } });
    const [, url] = await running.printed(/"url":"(.*?)"/);
    for (const probe of ['startupProbe', 'livenessProbe', 'readinessProbe']) {
      const path = running.container[probe]?.httpGet.path;
      if (path) await eventually(async () => (await fetch(url + path)).ok, 60_000);
    }
    const get = (path, token) =>
      fetch(url + path, { headers: token ? { authorization: `Bearer ${token}` } : {} });
    return { ...running, url, get };
  }

  /** native/fake's CUDA program, in the container `main`. */
  const runCuda = (input, more) =>
    run('main', {
      input,
      command: ['/app/fake-app'],
      env: { LD_LIBRARY_PATH: '/app/cupti', ...more },
    });

  return { volumes, run, serve, runCuda };
}
