// What Windows' console hosts write, and Wine's does not.
const { PassThrough } = require('node:stream');
const { text } = require('node:stream/consumers');
const { setImmediate: turn } = require('node:timers/promises');
const { ConsoleStream } = require('../../dist/facade/pty/console');
const { Search } = require('../../dist/output/search');

test.each([
  ['Password: ', ['\x1b[?25l\x1b[2J\x1b[m\x1b[HPassword:\x1b[1C\x1b]0;title\x07\x1b[?25h']],
  ['Password: ', ['Password:\x1b[K\x1b[', 'C']],
  [/^a {12}b/, ['a\x1b[12X\x1b[12Cb']],
  [/ready\r\n/, ['ready\x1b[75X\x1b[75C\x1b[m\r\n']],
])('waitFor finds %p where spaces are painted as moves', (wanted, chunks) => {
  const search = new Search(wanted, 'utf8');
  expect(chunks.map((chunk) => search.feed(Buffer.from(chunk))).at(-1)).not.toBeNull();
});

test.each([
  [
    "a console host's opening query is answered, and not passed on",
    ['\x1b[1t', '\x1b[c\x1b[?1004h', '\x1b[c'],
    { shown: '\x1b[1t\x1b[?1004h\x1b[c', typed: '\x1b[?61c' },
  ],
  [
    "a program's query is left to the caller",
    ['\x1b[?9001hé\x1b[c', '\x1b[c'],
    { shown: '\x1b[?9001hé\x1b[c\x1b[c', typed: '' },
  ],
])('%s', async (_, chunks, expected) => {
  const [input, output] = [new PassThrough(), new PassThrough()];
  const pty = new ConsoleStream({ closeConsole() {} }, { columns: 80, rows: 24 }, [input, output]);
  const shown = text(pty);
  for (const chunk of chunks) await turn(output.write(chunk));
  const typed = String(input.read() ?? '');
  output.end();
  expect({ shown: await shown, typed }).toEqual(expected);
});
