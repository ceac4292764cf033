// `npm run test:sanitizers [-- TEST FILES]`: the tests that drive the collector, against builds of
// it and of the stand-ins for CUDA with sanitizers. Any report fails, whichever process wrote it.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { printTotals, runJest, saveCounts } from './jest.mjs';
import { build } from './prepare.mjs';
import { ROOT, succeeds } from './shell.mjs';

const SANITIZERS = { address: 'address,undefined', thread: 'thread' };
const TESTS = join(ROOT, 'packages/collector/src');
/** These test the agent's side. The last loads a fake into Node, which has no sanitizer. */
const AGENT_TESTS = ['server.test.ts', 'tenants.test.ts', 'nvml/sampler.test.ts'];
/** A build with sanitizers needs their runtimes, and terabytes of address space. */
const POSSIBLE_TESTS = '^(?!.*(needs no C\\+\\+ runtime|limit on address space))';

/** @returns {string[]} */
function collectorTests() {
  return readdirSync(TESTS, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.test.ts') && !AGENT_TESTS.includes(name))
    .map((name) => join(TESTS, name))
    .filter((file) => /startApp|traceScript|FAKE_APP/.test(readFileSync(file, 'utf8')));
}

/**
 * @param {string} folder
 * @param {string} sanitizers
 * @returns {boolean}
 */
function compile(folder, sanitizers) {
  const options = [`-DWARPWATCH_SANITIZE=${sanitizers}`, `-DWARPWATCH_OUT=${folder}/out`];
  const jobs = `${availableParallelism()}`;
  return [
    ['cmake', '-S', 'native', '-B', folder, ...options],
    ['cmake', '--build', folder, '-j', jobs, '-t', 'collector', 'fakes'],
  ].every((command) => succeeds(command, { quiet: true, env: { CXX: 'g++' } }));
}

/**
 * @param {string} folder
 * @param {string[]} tests
 * @returns {import('./jest.mjs').Counts} Each report counts as a failure.
 */
function test(folder, tests) {
  const reports = join(folder, 'reports');
  rmSync(reports, { recursive: true, force: true });
  mkdirSync(reports);
  const log = `log_path=${reports}/report`;
  const setup = `--setupFilesAfterEnv=${ROOT}packages/collector/test/sanitized.ts`;
  // One at a time: the stand-ins launch by the clock, and these builds can barely keep up alone.
  const flags = [setup, '--runInBand', `--testNamePattern=${POSSIBLE_TESTS}`];
  const { passed, failed } = runJest([...tests, ...flags], {
    SANITIZED_BUILD: folder,
    ASAN_OPTIONS: `${log}:handle_abort=1:detect_leaks=1`,
    // Beside the address sanitizer, g++'s writes to standard error; an abort gets it into the log.
    UBSAN_OPTIONS: `${log}:print_stacktrace=1:abort_on_error=1`,
    TSAN_OPTIONS: `${log}:atexit_sleep_ms=0:die_after_fork=0:suppressions=${ROOT}native/tsan.supp`,
  });
  const texts = readdirSync(reports)
    .map((name) => readFileSync(join(reports, name), 'utf8'))
    .filter((text) => /(ERROR|WARNING|FATAL|SUMMARY): \w+Sanitizer|runtime error/.test(text));
  for (const text of texts) console.error(text);
  return { passed, failed: failed + texts.length, skipped: 0 };
}

// The agent's side runs in Node, with the ordinary addon.
if (!existsSync(join(ROOT, 'dist/native/warpwatch.node'))) build({ needsNative: true });
const tests = process.argv.length > 2 ? process.argv.slice(2) : collectorTests();
for (const [name, sanitizers] of Object.entries(SANITIZERS)) {
  console.error(`With -fsanitize=${sanitizers}:`);
  const folder = join(ROOT, 'build/sanitizers', name);
  const isBuilt = compile(folder, sanitizers);
  saveCounts(name, isBuilt ? test(folder, tests) : { passed: 0, failed: 1, skipped: 0 });
}
printTotals(Object.keys(SANITIZERS));
