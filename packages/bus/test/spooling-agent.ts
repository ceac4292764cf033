// Spools windows without end. It prints `saved N` when windows below N are on disk, and
// `delivering N` before it acknowledges those below N.
import { writeSync } from 'node:fs';
import { openSpool } from '../src/spool/open';

async function main([folder, json]) {
  const onWarning = (message) => writeSync(2, `${message}\n`);
  const spool = await openSpool({ folder, maxBytes: 2 ** 20, onWarning });
  const window = JSON.parse(json);
  for (let sequence = 0; ;) {
    const batch = spool.stats.queued > 200 ? spool.batch() : [];
    if (batch.length > 0) {
      writeSync(1, `delivering ${JSON.parse(batch.at(-1).value.toString()).sequence + 1}\n`);
      spool.acknowledge();
    }
    for (let i = 0; i < 8; i++) spool.add({ ...window, sequence: sequence++ });
    await spool.flush(0, () => 'nobody listens');
    writeSync(1, `saved ${sequence}\n`);
  }
}

void main(process.argv.slice(2));
