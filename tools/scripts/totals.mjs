// The totals of `npm test`, `test:failures`, `test:sanitizers` and `test:backends` together.
import { printTotals } from './jest.mjs';

printTotals();
