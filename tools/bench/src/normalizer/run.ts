import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { ROOT, startKafka } from '@warpwatch/testing';
import type { Benchmark } from '../benchmark';
import { measureBusyAgent, measureIdleAgent } from './agents';
import { measureRoutes } from './routes';
import { Workshop } from '../workshop';

const FULL = { tileSeconds: 1, rounds: 5, roundsSeconds: 300, runSeconds: 30, idleSeconds: 60 };
const QUICK = { tileSeconds: 0.25, rounds: 3, roundsSeconds: 12, runSeconds: 4, idleSeconds: 8 };

export const benchmarkNormalizer: Benchmark = async ({ quick, soak }) => {
  execFileSync(process.execPath, [join(ROOT, 'tools/scripts/build.mjs')], { stdio: 'inherit' });
  const size = quick ? QUICK : FULL;
  const kafka = quick ? undefined : await startKafka();
  const workshop = new Workshop();
  try {
    const working = (async () => ({
      ...(await measureRoutes(workshop, size)),
      ...(await measureBusyAgent(workshop, { ...size, soak })),
    }))();
    // A quick run has no time to give the idle agent the machine to itself.
    const idle = measureIdleAgent(
      workshop,
      { ...size, brokers: kafka?.brokers },
      quick ? null : working,
    );
    const [workingFigures, idleFigures] = await Promise.all([working, idle]);
    return { ...workingFigures, ...idleFigures };
  } finally {
    await Promise.all([workshop.close(), kafka?.stop()]);
  }
};
