// `npm run test:failures [-- JEST ARGS]`: the built command's totals, while its processes and a
// real Kafka are killed, frozen and restarted. The last line has the totals.
import { printTotals, runJest, saveCounts } from './jest.mjs';
import { build } from './prepare.mjs';
import { run } from './shell.mjs';

build({ needsNative: true });
run(['node', 'tools/scripts/native.mjs', '--fakes']);

// These files do not end in .test.ts, so `npm test` leaves them alone.
const options = ['--testMatch=**/*.failures.ts', '--testTimeout=600000', '--maxWorkers=2'];
saveCounts('failures', runJest([...options, ...process.argv.slice(2)]));
printTotals(['failures']);
