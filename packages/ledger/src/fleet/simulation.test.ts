import { join } from 'node:path';
import { runInThisContext } from 'node:vm';
import { buildSync } from 'esbuild';

const RUNS = Math.max(2000, Number(process.env.TEST_RUNS ?? 0));
const FIRST_SEED = 1_000_000 * Number(process.env.TEST_SEED ?? 1);

/** Bundled, and outside Jest's sandbox, where each use of a global is slow. */
function loadSimulation() {
  const { outputFiles } = buildSync({
    entryPoints: [join(__dirname, '../../test/fleet-schedule.ts')],
    bundle: true,
    platform: 'node',
    write: false,
  });
  const bundle = {};
  runInThisContext(`(module, require) => {${outputFiles[0].text}}`)(bundle, require);
  return bundle.exports.simulate;
}

test(
  'through any crashes and mishaps, the bytes are those of a quiet run and the figures are exact',
  () => {
    const simulate = loadSimulation();
    for (let seed = FIRST_SEED; seed < FIRST_SEED + RUNS; seed++) {
      expect({ seed, faults: [...simulate(seed)] }).toEqual({ seed, faults: [] });
    }
  },
  RUNS * 100,
);
