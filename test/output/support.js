const fc = require('fast-check');
const { Cleaner } = require('../../dist/output/screen/cleaner');

/**
 * Cleans `input`, in chunks whose sizes repeat `sizes`. `size` makes it a pty's. `looks`: the live text is read after
 * each chunk.
 */
function clean(input, { size, sizes = [65536], looks = false } = {}) {
  const bytes = Buffer.from(input);
  const result = { text: '', skipped: '', answers: '' };
  const cleaner = new Cleaner({
    commit: (more) => (result.text += more),
    skip: (more) => (result.skipped += more.toString('latin1')),
    terminal: size && { ...size, answer: (more) => (result.answers += more) },
  });
  for (let at = 0, turn = 0; at < bytes.length; turn++) {
    cleaner.write(bytes.subarray(at, (at += sizes[turn % sizes.length])));
    const { length } = result.text;
    if (looks) cleaner.shown();
    if (result.text.length !== length) throw new Error('A look committed text');
  }
  cleaner.end();
  return result;
}

/** The same bytes on every run, which look like compressed data. */
function noise(length, seed = 'a') {
  return require('node:crypto').createHash('shake256', { outputLength: length }).update(seed).digest();
}

const join = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));

const number = fc.constantFrom(
  '',
  '0',
  '1',
  '2',
  '3',
  '4',
  '6',
  '7',
  '9',
  '20',
  '45',
  '47',
  '1049',
  '2147483647',
);
const sequence = fc
  .tuple(
    fc.constantFrom('', '', '', '?', '>'),
    fc.array(number, { maxLength: 2 }),
    fc.constantFrom('', '', '', '', '', ' ', '!', '$', "'"),
    fc.constantFrom(...'@ABCDEFGHIJKLMPSTXZ`abcdefghlmnpqrstu}~'.split('')),
  )
  .map(([prefix, numbers, between, final]) => `\x1b[${prefix}${numbers.join(';')}${between}${final}`);
const shortEscape = fc
  .constantFrom(
    ...'78DEHMNc=>n[]PX^_\\'.split(''),
    '(0',
    '(B',
    ')0',
    '#8',
    ']0;title\x07',
    ']8;;http://a\x1b\\',
    'P$qm\x1b\\',
    '',
  )
  .map((rest) => `\x1b${rest}`);
const control = fc.constantFrom(
  ...'\r\r\n\n\b\t\v\0\x01\x02\x03\x07\x0e\x0f\x18\x7f\x90\x9b\x9d'.split(''),
  '\r\n',
  '\x1b[m\x1b[K',
);
const words = fc.constantFrom(
  'a',
  ' ',
  'row 7',
  '50%',
  'x,y',
  'é',
  '日本',
  '😀',
  '\u0301',
  '\u200d',
  'some words of text',
);
const repeated = fc
  .tuple(
    fc.oneof(words, control, fc.constantFrom('line\r\n', 'line\n', 'at 1\r')),
    fc.constantFrom(12, 40, 130),
  )
  .map(([text, count]) => text.repeat(count));
const bytes = fc.oneof(
  fc.tuple(fc.nat(400), fc.nat(1000)).map(([length, seed]) => noise(length + 1, `${seed}`)),
  fc
    .tuple(fc.constantFrom('\ufeff', ''), fc.array(fc.oneof(words, fc.constant('\r\n')), { maxLength: 6 }))
    .map(([mark, parts]) => Buffer.from(mark + parts.join(''), 'utf16le')),
);

/** Output from a grammar of text, escape sequences, broken ones, UTF-16 and binary data. */
const anyOutput = fc
  .array(fc.oneof(words, words, control, sequence, sequence, shortEscape, repeated, bytes), {
    maxLength: 40,
    size: 'max',
  })
  .map((parts) => join(...parts));

module.exports = { anyOutput, clean, join, noise };
