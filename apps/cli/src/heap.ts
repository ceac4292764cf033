import { setFlagsFromString } from 'node:v8';

const HEAP_FLAGS = [
  // Under steady load the nursery would grow to 32 MB, which gains nothing here.
  '--semi-space-growth-factor=1',
  // By default the heap may grow fourfold between full collections.
  '--heap-growing-percent=50',
  // Little survives a young collection, so waking other threads for it costs more than it saves.
  '--no-parallel-scavenge',
];

/**
 * For a long-running command, before it starts. Few V8 flags may change in a running process: these
 * are only hints that each collection reads afresh.
 */
export function keepHeapSmall(): void {
  for (const flag of HEAP_FLAGS) setFlagsFromString(flag);
}
