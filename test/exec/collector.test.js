const fc = require('fast-check');
const { Collector } = require('../../dist/output/collector');

const SEEDED = { seed: 13, numRuns: 400 };
const texts = fc.string({ unit: fc.constantFrom(...Array.from('a\n\0é€😀\ufeff')), maxLength: 40 });
const limits = fc.nat(70);
const chunkSizes = fc.integer({ min: 1, max: 90 });

function fill(collector, bytes, chunkSize) {
  for (let at = 0; at < bytes.length; at += chunkSize) collector.push(bytes.subarray(at, at + chunkSize));
  return collector;
}

/** The start and the end of `units` that fit, worked out on the whole stream. */
function expected(units, sizeOf, limit, keep) {
  const fitting = (list, room) => list.filter((unit) => (room -= sizeOf(unit)) >= 0);
  if (fitting(units, limit).length === units.length) return [units, []];
  const headRoom = { head: limit, tail: 0, ends: Math.ceil(limit / 2) }[keep];
  return [fitting(units, headRoom), fitting(units.toReversed(), limit - headRoom).reverse()];
}

describe.each(['head', 'tail', 'ends'])('keeping the %s', (keep) => {
  test.each(['utf8', 'UTF-8', 'utf16le', 'ucs2'])('%s is cut between characters', (encoding) => {
    const sizeOf = (text) => Buffer.byteLength(text, encoding);
    const property = fc.property(texts, limits, chunkSizes, (text, limit, size) => {
      const collector = fill(new Collector(limit, keep, encoding), Buffer.from(text, encoding), size);
      const [head, tail] = expected(Array.from(text), sizeOf, limit, keep).map((part) => part.join(''));
      expect(collector.decode({ ended: true })).toEqual({ text: head + tail, gapAt: head.length });
      expect(collector.droppedBytes).toBe(sizeOf(text) - sizeOf(head + tail));
      expect(collector.truncated).toBe(sizeOf(text) > limit);
    });
    fc.assert(property, SEEDED);
  });

  test.each(['buffer', 'latin1', 'ascii', 'hex', 'base64', 'base64url'])(
    '%s is cut at the byte',
    (encoding) => {
      const property = fc.property(
        fc.uint8Array({ maxLength: 200 }),
        limits,
        chunkSizes,
        (data, limit, size) => {
          const collector = fill(new Collector(limit, keep, encoding), Buffer.from(data), size);
          const kept = Buffer.from(expected([...data], () => 1, limit, keep).flat());
          expect(collector.bytes().equals(kept)).toBe(true);
          if (encoding !== 'buffer') expect(collector.text()).toBe(kept.toString(encoding));
        },
      );
      fc.assert(property, SEEDED);
    },
  );
});

test.each(['utf8', 'utf16le'])('half a %s character is held back until its rest comes', (encoding) => {
  const collector = new Collector(99, 'tail', encoding);
  const seen = [...Buffer.from('é😀', encoding)].map((byte) => {
    collector.push(Buffer.of(byte));
    return collector.decode({ ended: false }).text;
  });
  expect([...new Set(seen)]).toEqual(['', 'é', 'é😀']);
});

test('bytes that were handed out do not change when more arrive', () => {
  const collector = fill(new Collector(4, 'tail'), Buffer.from('abcd'), 4);
  const before = collector.bytes();
  collector.push(Buffer.from('efg'));
  expect([before.toString(), collector.text()]).toEqual(['abcd', 'defg']);
});
