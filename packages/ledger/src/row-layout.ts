// The bundler inlines constants only from a file with no imports, and the hot loops need that.

// An operation waits for the sweep as three numbers in a Float64Array: start, end and tag.
export const ROW_LENGTH = 3;

// A tag's low bits are its state, in order of precedence.
export const COMPUTE = 0;
export const COMMUNICATION = 1;
export const TRANSFER = 2;
export const STATE_MASK = 3;
/** The rest of an operation that has been counted already. */
export const CONTINUED = 4;
/** A copy from the host. */
export const FROM_HOST = 8;
/** The tag's high bits are the multiprocessors that the grid could fill, or 0 if not known. */
export const FILL_SHIFT = 4;
export const TAG_LIMIT = 1 << 20;

/** A gap this long before a copy from the host is a wait for input, and no launch gap: docs/ledger.md. */
export const MIN_INPUT_WAIT_NS = 5_000_000;
