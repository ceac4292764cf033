import { setFlagsFromString } from 'node:v8';

// Little survives a young collection, so waking other threads for it costs more than it saves.
const ONE_THREAD = '--no-parallel-scavenge';

// By default the heap may grow fourfold between full collections.
const HEAP_FLAGS = {
  // Under steady load the nursery would grow to 32 MB, which gains an agent nothing.
  agent: [ONE_THREAD, '--heap-growing-percent=50', '--semi-space-growth-factor=1'],
  aggregator: [ONE_THREAD, '--heap-growing-percent=70'],
};

/**
 * Before a service starts. Few V8 flags may change in a running process: these are only hints that
 * each collection reads afresh.
 */
export function tuneHeap(service: keyof typeof HEAP_FLAGS): void {
  for (const flag of HEAP_FLAGS[service]) setFlagsFromString(flag);
}
