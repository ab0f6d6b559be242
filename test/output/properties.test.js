const { Terminal } = require('@xterm/headless');
const fc = require('fast-check');
const { inHost } = require('../support/host');
const { anyOutput, clean, join, noise } = require('./support');

const RUNS = Number(process.env.FUZZ_RUNS ?? 200);
const check = (...parts) => fc.assert(fc.asyncProperty(...parts), { seed: 1, numRuns: RUNS });
const sizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1, maxLength: 4 });
const size = fc.record({ columns: fc.integer({ min: 2, max: 30 }), rows: fc.integer({ min: 2, max: 6 }) });
const piecesOf = (...pieces) =>
  fc.array(fc.constantFrom(...pieces), { maxLength: 60, size: 'max' }).map((parts) => parts.join(''));
const sequences = (ends) => ends.split(' ').map((end) => `\x1b[${end}`);

/** What xterm.js alone shows, with its wrapped lines joined. */
async function shownByXterm(text, options) {
  const judge = new Terminal({ ...options, scrollback: 20_000, allowProposedApi: true });
  await new Promise((resolve) => judge.write(text, resolve));
  const { active } = judge.buffer;
  const rows = Array.from({ length: active.length }, (_, row) => active.getLine(row));
  return rows
    .map((row, index) => (index === 0 || row.isWrapped ? '' : '\n') + row.translateToString(true))
    .join('');
}

test.each([
  ['pipe', fc.constant(undefined)],
  ['pty', size],
])('the text of a %s is the same however its bytes are cut, and whoever looks on the way', (_, terminal) =>
  check(anyOutput, terminal, sizes, async (bytes, size, sizes) => {
    expect(clean(bytes, { size, sizes, looks: true })).toEqual(clean(bytes, { size }));
  }),
);

test('plain lines that pass the stages of a pipe by give the same text', () => {
  const plain = fc.constantFrom('line\n', 'é 日本\t😀\n').map((line) => Buffer.from(line.repeat(150)));
  const output = fc.array(fc.oneof(anyOutput, plain), { maxLength: 4 }).map((parts) => join(...parts));
  return check(output, fc.integer({ min: 300, max: 700 }), async (bytes, large) => {
    expect(clean(bytes, { sizes: [large] })).toEqual(clean(bytes, { sizes: [200] }));
  });
});

test('a line of text survives whatever bytes stand around it', () =>
  check(fc.nat(2000), fc.nat(2000), fc.stringMatching(/^[!-~][ -~]{0,20}$/), async (before, after, line) => {
    const bytes = join(noise(before + 1, `${after}`), `\n${line}\n`, noise(after + 1, `${before}`));
    expect(clean(bytes).text).toContain(`\n${line}\n`);
  }));

test('a pipe shows what xterm.js shows for a program that moves the cursor', () => {
  const trimmed = (text) => text.replace(/ +$/gm, '').trimEnd();
  const moves = sequences('A 2A C 3D G 4G F K 1K 2K J 1;31m ?25l');
  const pieces = piecesOf(
    'a',
    'bcd',
    'é fghij',
    '\x1b]0;title\x07',
    '\n',
    '\r\n',
    '\r\x1b[G',
    '\b\b',
    ...moves,
  );
  return check(pieces, sizes, async (text, sizes) => {
    const expected = await shownByXterm(text, { cols: 500, rows: 62, convertEol: true });
    expect(trimmed(clean(text, { sizes }).text)).toBe(trimmed(expected));
  });
});

test('plain lines that pass the emulator by give the text that xterm.js gives', () => {
  const lines = [
    'line\r\n'.repeat(20),
    `${'a 日本語 wide 😀 line '.repeat(2)}\r\n`.repeat(16),
    '\r\n'.repeat(16),
  ];
  const modes = sequences('H 2A 2B K 31m 4h 4l 1;3r r');
  const pieces = piecesOf(
    'ab ',
    '\r',
    '\n',
    '\t',
    '\x1b(0',
    '\x1b(B',
    `\x1b[?7l${lines[0]}\x1b[?7h`,
    ...lines,
    ...lines,
    ...modes,
  );
  const cuts = fc.array(fc.integer({ min: 1, max: 200 }), { minLength: 1, maxLength: 4 });
  return check(pieces, size, cuts, async (text, size, sizes) => {
    const expected = await shownByXterm(text, { cols: size.columns, rows: size.rows });
    expect(clean(text, { size, sizes }).text.trimEnd()).toBe(expected.trimEnd());
  });
});

// A host with a small heap, which its test's timeout ends: unbounded, each case takes minutes or gigabytes.
test('no output stalls the host or fills its memory', async () => {
  const main = () => {
    const fc = require('fast-check');
    const { anyOutput, clean } = require('./test/output/support');
    const huge = [...'@ABCDEFGILMPSTXZ`abde'.split(''), ' @', ' A', "'}", "'~"].map(
      (end) => `a\x1b[2147483647${end}`,
    );
    const outputs = [
      ...huge.map((text) => text.repeat(20)),
      `a${'\u0301'.repeat(500_000)}\x1b[99999b`,
      `a${'\u0301\x1b[m'.repeat(50_000)}\x1b[99999b`,
      '\x1b]8;;http://a\x07x\x1b]8;;\x07\r'.repeat(20_000),
      `\x1b]4;${'1;?;'.repeat(100_000)}\x07`,
      `\x1b[${'1;'.repeat(200_000)}m`,
      '\x1b[24;80H\x1b[1J',
      '語'.repeat(8000) + '\bx\b\b語'.repeat(40_000),
      `${'1'.repeat(8000)}\r`.repeat(50),
      ...fc.sample(anyOutput, { seed: 2, numRuns: 100 }),
    ];
    const ends = [];
    for (const size of [undefined, { columns: 80, rows: 24 }]) {
      for (const output of outputs) {
        const { text } = clean(Buffer.concat([Buffer.from(output), Buffer.from('\r\n\x1bc\r\nthe end')]), {
          size,
        });
        ends.push(text.includes('the end'));
      }
    }
    return [...new Set(ends)];
  };
  const env = { ...process.env, NODE_OPTIONS: '--max-old-space-size=64' };
  expect(await inHost(main, undefined, { env })).toEqual([true]);
});
