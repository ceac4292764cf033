import fc from 'fast-check';
import { joinResponses } from './receiver';

function framed(body) {
  const bytes = Buffer.concat([Buffer.alloc(4), body]);
  bytes.writeInt32BE(body.length);
  return bytes;
}

test('responses come out whole and in order, however the stream is cut', () => {
  const bodies = fc.array(fc.uint8Array({ minLength: 4, maxLength: 300, size: 'max' }));
  const sizes = fc.array(fc.integer({ min: 1, max: 400 }), { minLength: 1 });
  fc.assert(
    fc.property(bodies, sizes, (sent, cuts) => {
      const [stream, got] = [Buffer.concat(sent.map(framed)), []];
      const take = joinResponses((response) => got.push(Buffer.from(response)));
      for (let at = 0, i = 0; at < stream.length;) {
        take(stream.subarray(at, (at += cuts[i++ % cuts.length])));
      }
      expect(got).toEqual(sent.map(framed));
    }),
  );
});
