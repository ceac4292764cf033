// `npm run test:gpu`. The tests are bundled into dist/test, so that a GPU machine needs only Node
// and a copy of dist/ to run them. --build-only stops there.
import { cpSync } from 'node:fs';
import { build } from './prepare.mjs';
import { ROOT, run } from './shell.mjs';

build({ needsNative: true });
process.chdir(ROOT);
const options = ['--bundle', '--platform=node', '--log-level=warning', '--external:testcontainers'];
run(['esbuild', 'tools/gpu/test/main.ts', '--outfile=dist/test/gpu.js', ...options]);
cpSync('tools/gpu/workloads', 'dist/test/workloads', { recursive: true });
cpSync('native/include/nvml_api.h', 'dist/test/include/nvml_api.h');
cpSync('native/addon/survey_api.h', 'dist/test/include/survey_api.h');
run(['esbuild', 'tools/bench/src/main.ts', '--outfile=dist/test/bench.js', ...options]);
cpSync('tools/gpu/overhead', 'dist/test/overhead', { recursive: true });
if (!process.argv.includes('--build-only')) {
  run(['node', '--test-reporter=spec', ...process.argv.slice(2), 'dist/test/gpu.js']);
}
