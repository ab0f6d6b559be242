const fc = require('fast-check');
const { logLine } = require('../../dist/hooks/run/log-line');
const { Collector, Tail } = require('../../dist/output/collector');
const { escapeControl } = require('../../dist/output/escapes');

const SEEDED = { seed: 4, numRuns: 300 };
const awkward = fc.string({
  unit: fc.constantFrom(...Array.from('a "\\é€😀\n\r\t\0\x1b\x7f\x85\u2028\u2029')),
  maxLength: 40,
});

function fill(sink, text, chunkSize = Infinity) {
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; at += chunkSize) sink.push(bytes.subarray(at, at + chunkSize));
  return sink;
}

/** The longest run of whole pieces from the start that fits. */
function fitting(pieces, limit) {
  return pieces.filter((_, index) => Buffer.byteLength(pieces.slice(0, index + 1).join('')) <= limit);
}

test('the head is the longest run of whole characters that fits, however the stream is chunked', () => {
  const property = fc.property(awkward, fc.nat(60), fc.integer({ min: 1, max: 9 }), (text, limit, size) => {
    const head = fill(new Collector(limit, 'head'), text, size);
    expect(head.text()).toBe(fitting(Array.from(text), limit).join(''));
    expect(head.truncated).toBe(Buffer.byteLength(text) > limit);
  });
  fc.assert(property, SEEDED);
});

test('the tail is cut after escaping, and splits neither a character nor an escape', () => {
  const property = fc.property(awkward, fc.nat(60), fc.integer({ min: 1, max: 99 }), (text, limit, size) => {
    const backwards = Array.from(text, escapeControl).reverse();
    expect(fill(new Tail(limit), text, size).text()).toBe(fitting(backwards, limit).reverse().join(''));
  });
  fc.assert(property, SEEDED);
});

test('control characters other than newline and tab are written as \\xNN', () => {
  expect(escapeControl('a\0\x1b[1m\r\n\t\x7f\x9bé')).toBe('a\\x00\\x1b[1m\\x0d\n\t\\x7f\\x9bé');
});

test('bytes that are not UTF-8 become replacement characters within the limit', () => {
  expect(fill(new Tail(7), Buffer.alloc(20, 0xff)).text()).toBe('\ufffd\ufffd');
  expect(fill(new Collector(7, 'head'), Buffer.from([0x61, 0xe2, 0x82])).text()).toBe('a\ufffd');
});

test('as a message, stderr with CRLF line ends reads as plain lines', () => {
  expect(fill(new Tail(99), '\ufeff no\r\nnever \r\n').message()).toBe('no\nnever');
});

test('a log line is one line, from which its fields can be read back, whatever they hold', () => {
  const value = String.raw`("(?:[^"\\]|\\.)*"|[^\s"]+)`;
  const shape = new RegExp(
    `^hook invocation: event=${value} source=${value} binding=3 exit=1 duration_ms=8 stderr_tail=${value}$`,
  );
  const property = fc.property(awkward, awkward, awkward, (event, source, stderrTail) => {
    const facts = { outcome: 'non_blocking_error', exitCode: 1, durationMs: 7.6 };
    const line = logLine({ ...facts, event, stderrTail, hook: { source, binding: 3 } });
    expect(line).not.toMatch(/[\p{Cc}\u2028\u2029]/u);
    const fields = line.match(shape).slice(1);
    expect(fields.map((field) => (field[0] === '"' ? JSON.parse(field) : field))).toEqual([
      event,
      source,
      stderrTail,
    ]);
  });
  fc.assert(property, SEEDED);
});

test('a log line holds the last 500 bytes of stderr', () => {
  const line = logLine({ outcome: 'timeout', durationMs: 1, stderrTail: `${'é'.repeat(999)}!!`, hook: {} });
  expect(line).toMatch(/ source=- binding=- exit=timeout duration_ms=1 stderr_tail="é{249}!!"$/);
});
