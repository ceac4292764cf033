// The bundler inlines constants only from a file with no imports, and the hot loops need that.

// A kernel series is these numbers in a Float64Array, and then its buckets' counts.
export const SUM_CELL = 0;
/** The time of launches whose occupancy is not known. */
export const UNKNOWN_CELL = 1;
/** The time of the others, weighted by their occupancy. */
export const OCCUPIED_CELL = 2;
export const FIRST_BUCKET_CELL = 3;

// What a lane remembers of each name, as of its last launch.
export const SERIES_AT = 0;
export const SHAPE = 1;
export const OCCUPANCY = 2;
export const MEMO_CELLS = 3;

// Each is past anything that can be launched.
export const THREADS_LIMIT = 2048;
export const SHARED_BYTES_LIMIT = 1048576;

export const MAX_UINT32 = 4294967295;
