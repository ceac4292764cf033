import { IDENTITY_SETTINGS, identitySettings } from './identity';
import { resolveSettings } from './resolve';

async function settle(flags, env = {}) {
  return identitySettings(await resolveSettings([...IDENTITY_SETTINGS, 'node'], flags, env), env);
}

test('in a pod, no source is used unless it is asked for', async () => {
  const env = { KUBERNETES_SERVICE_HOST: 'fd00::1', KUBERNETES_SERVICE_PORT: '6443' };
  expect(await settle({}, env)).toEqual({});
  const flags = {
    kubernetes: 'in-cluster',
    node: 'a',
    podResources: '/k.sock',
    labels: 'a, b.c/d',
  };
  expect(await settle(flags, { ...env, WARPWATCH_NODE_LABELS: 'pool=spot, site = oslo' })).toEqual({
    kubernetes: {
      url: 'https://[fd00::1]:6443',
      accountFolder: '/var/run/secrets/kubernetes.io/serviceaccount',
      kubeletSocket: '/k.sock',
    },
    labelKeys: ['a', 'b.c/d'],
    nodeLabels: { pool: 'spot', site: 'oslo' },
  });
});

test.each([
  [{ kubernetes: 'http://api' }, 'an https URL'],
  [{ kubernetes: 'in-cluster' }, 'needs --node'],
  [{ kubernetes: 'in-cluster', node: 'a' }, 'only in a pod'],
  [{ podResources: '/k.sock' }, 'needs --kubernetes'],
  [{ podInfo: '/info', slurm: '/jobs' }, 'for a sidecar'],
  [{ labels: 'team=a' }, '--labels must be'],
  [{ labels: 'a,b,c,d,e,f,g,h,i' }, 'up to 8'],
  [{ nodeLabels: 'team' }, '--node-labels must be'],
  [{ nodeLabels: 'a=1,a=2' }, 'different pairs'],
  [{ jobLabel: 'a,b' }, '--job-label must be'],
])('%j is refused', async (flags, cause) => {
  await expect(settle(flags)).rejects.toThrow(cause);
});
