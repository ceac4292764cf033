// The totals of `npm test`, `test:sanitizers` and `test:backends` together.
import { printTotals } from './jest.mjs';

printTotals();
