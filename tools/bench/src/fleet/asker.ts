// A process of its own, so that the time which the feeder spends is in no answer's.
import { askFor } from './questions';

void askFor(process.argv[2]!, Number(process.argv[3])).then((latencies) => {
  console.log(JSON.stringify(latencies));
});
