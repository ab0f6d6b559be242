const { on } = require('node:events');
const { gzipSync } = require('node:zlib');
const { execInJob, spawnInJob } = require('spawn-in-job');
const { createTerminalHandlers } = require('spawn-in-job/acp');
const { Cleaner } = require('../../dist/output/screen/cleaner');
const { testIf } = require('../support/platform');
const { clean, join, noise } = require('./support');

const PTY = { columns: 80, rows: 24 };
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index + 1)).join('');
const whole = (text) => ({ text, skipped: '', answers: '' });
const utf16 = (text) => Buffer.from(text, 'utf16le');

describe('on a pipe', () => {
  test.each([
    [
      'id=ab\0\0\0\nFAILED: row 7\nid=cd\0\0\0\n',
      'id=ab\\x00\\x00\\x00\nFAILED: row 7\nid=cd\\x00\\x00\\x00\n',
    ],
    ['./a\0./b\0'.repeat(100), './a\\x00./b\\x00'.repeat(100)],
    ['a\0b\0c\0d\0e\0', 'a\\x00b\\x00c\\x00d\\x00e\\x00'],
    ['8=FIX\x019=1\x01'.repeat(40), '8=FIX\\x019=1\\x01'.repeat(40)],
    [Buffer.from('caf\xe9\n\xff\xe0 ok\n', 'latin1'), 'caf\ufffd\n\ufffd\ufffd ok\n'],
    ['name,qty\rapple,1\rfig,2\r', 'name,qty\\x0dapple,1\\x0dfig,2'],
    ['1,20%\r3,40%\r', '1,20%\\x0d3,40%'],
    ['cpu 80%\rcpu 9%\rcpu 12%\r', 'cpu 80%\\x0dcpu 9%\\x0dcpu 12%'],
    [`${times(200, (n) => `id${n},${n}\r`)}end`, `${times(200, (n) => `id${n},${n}\\x0d`)}end`],
    ['lines 71%\r\tlines 85%\r\n', 'lines 71%\\x0d\tlines 85%\n'],
    ['10%\r,25%\r,40%\r\n', '10%\\x0d,25%\\x0d,40%\n'],
    ['1/3\r 2/3\r 3/3\r\n', '1/3\\x0d 2/3\\x0d 3/3\n'],
    ['\r20% [##  ] no such file\r30% [### ]\n', '20% [##  ] no such file\n30% [### ]\n'],
    ['\x1b[H\x1b[2Jalpha\r\x1b[2dbeta\r\x1b[3dgamma\n', 'alpha\nbeta\ngamma\n'],
    ['a\n\x1b7\x1b[24;0fProgress: [ 20%]\x1b8Unpacking\n', 'a\nProgress: [ 20%]\nUnpacking\n'],
    ['total: 1\x1b[6b0\n', 'total: 11111110\n'],
    ['\r  0 --:--  042\r100 --:--  9\n', '  0 --:--  042\n100 --:--  9\n'],
    [`\r 0 0[${times(900, (n) => `${n},`)}\r99 7\n`, ` 0 0[${times(900, (n) => `${n},`)}\n99 7\n`],
    ['\r100\r101\r102\r', '100\n101\n102'],
    ['a\n\x1b[?1049h\x1b[5;1Hscreen\x1b[?1049lafter\n', 'a\nscreen\nafter\n'],
    ['Q1 up 5%\rQ2 up 7%\r', 'Q1 up 5%\\x0dQ2 up 7%'],
    ['Quiz 1: 7/10\rQuiz 2: 9/10', 'Quiz 1: 7/10\\x0dQuiz 2: 9/10'],
    ['x();\r  }\r    \r}', 'x();\\x0d  }\\x0d}'],
    ['\r1,10.5\r2,11.5\r', '1,10.5\n2,11.5'],
    ['line 1\rline 2\rline 3\n', 'line 1\\x0dline 2\\x0dline 3\n'],
    ['http://db.local\r:5432/x\n', 'http://db.local\\x0d:5432/x\n'],
    ['\r 10%\r 20%\rerror: no space\n\r 30%\n', 'error: no space\n 30%\n'],
    ['\x1b[01;31m\x1b[Kfound\r\x1b[m\x1b[K\n', 'found\n'],
    ['C:\bin C:\x1bxtra\n', 'C:\\x08in C:\\x1bxtra\n'],
    ['\x1b]0;never closed\nnext\x1b[', '\\x1b]0;never closed\nnext\\x1b['],
  ])('nothing of %j is hidden', (input, text) => {
    expect(clean(input)).toEqual(whole(text));
  });

  test.each([
    [
      times(100, (n) => `Receiving objects: ${n}% (${n}/100), ${n * 20} ${n < 50 ? 'KiB' : 'MiB'}\r`),
      'Receiving objects: 100% (100/100), 2000 MiB',
    ],
    [times(50, (n) => `\r${n}  1234k  0:00:${n} --:--:--`), '50  1234k  0:00:50 --:--:--'],
    [times(50, (n) => `\r[${'#'.repeat(n).padEnd(50)}]`), `[${'#'.repeat(50)}]`],
    [times(41, (n) => `${'|/-\\'[n % 4]} Working\r`), '/ Working'],
    [times(30, (n) => `\r${'abc'[n % 3]}.txt\x1b[K`), 'a.txt'],
    [times(30, (n) => `\x1b[2K\x1b[1G${'abc'[n % 3]}.txt`), 'a.txt'],
    [times(8, (n) => `\rEpoch ${n}/8 loss=${+(1 / n).toFixed(3)}`), 'Epoch 8/8 loss=0.125'],
    ['\rWorking\r        \rdone', 'done'],
    [times(30, (n) => `\r${n}%  2MB/s ${n % 3 ? '' : '(to-chk=3/9)'}`), '30%  2MB/s (to-chk=3/9)'],
    [`at    ${times(50, (n) => `\b\b\b${`${n}%`.padStart(3)}`)}`, 'at 50%'],
    ['N\bNA\bA_\bM_\bE |\b/\b-\bok', 'NAME ok'],
    [`a\nb\n${times(9, (n) => `\x1b[2Aa ${n}\nb ${n}\n`)}`, 'a 9\nb 9\n'],
  ])('redraw %# collapses to its last frame', (input, text) => {
    expect(clean(input)).toEqual(whole(text));
  });

  test('a long series of frames that may be data collapses, and is handed over', () => {
    const frame = (n) => `[${n}/50] ${'abc'[n % 3]}.c`;
    const { text, skipped } = clean(times(50, (n) => `\r${frame(n)}`));
    expect([text, skipped]).toEqual([frame(50), times(49, (n) => `${frame(n)}\n`)]);
  });

  test('kept frames come before the later ones that are handed over', () => {
    let log = '';
    const add = (text) => (log += text);
    const cleaner = new Cleaner({ commit: add, skip: add });
    cleaner.write(Buffer.from(`head\r${times(14, (n) => `row ${n}\r`)}\n`));
    cleaner.end();
    expect(log).toBe(`head\n${times(14, (n) => `row ${n}\n`)}`);
  });

  test.each([
    '\ufeffName\r\n日本語の上 😀 中两 上找不到具有类型《一开始》\r\n上海\r\nПривет\r\n',
    'héllo ✓ wörld\n日本語\n',
    'Привет, мир\n',
    `${'long line '.repeat(20)}\n`,
  ])('%j is read as UTF-16, amid UTF-8', (text) => {
    const shown = text.replace(/[\ufeff\r]/g, '');
    for (const bytes of [utf16(text), utf16(text).swap16()]) {
      for (const sizes of [[1], [1000]]) {
        expect(clean(join('before\n', bytes, 'après\n'), { sizes })).toEqual(
          whole(`before\n${shown}après\n`),
        );
      }
    }
  });
});

describe('UTF-16', () => {
  test.each(['', '0', 'ok', '--', 'a.txt', '==> b <=='])('stays in step around the line %j', (between) => {
    for (const mark of ['', '\ufeff']) {
      const file = utf16(`${mark}name,city\r\nJosé,Zürich\r\n`);
      const shown = 'name,city\nJosé,Zürich\n';
      expect(clean(join(file, `${between}\n`, file)).text).toBe(`${shown}${between}\n${shown}`);
    }
  });

  test('is read in what grep and tail leave of it', () => {
    const cut = (text) => utf16(`\n${text}\n`).subarray(1, -1);
    expect(clean(join('7:', cut('line 7'), '17:', cut('line 17'))).text).toBe('7:line 7\n17:line 17\n');
    expect(clean(join(cut('one'), cut('two'), '\0')).text).toBe('one\ntwo\n');
    expect(clean(join(cut('one'), cut('Привет, 世界'), '\0')).text).toBe('one\nПривет, 世界\n');
  });

  test('invents no characters where a tool has changed the ends of its lines', () => {
    const file = utf16('\ufeffName\r\nAnna\r\n').toString('latin1').slice(0, -1);
    const after = (from, to) => clean(Buffer.from(file.replaceAll(from, to), 'latin1')).text;
    expect(after('\n', ' ok\n')).toBe('Name\\x0d ok\nAnna\\x0d ok\n');
    expect(after('\r', '').replaceAll('\\x00', '')).toBe('Name\nAnna\n');
  });

  test.each([' ', '> ', '     2\t'])('is read in lines that got the prefix %j', (prefix) => {
    const lines = utf16('\ufeffname\r\nJosé\r\nZürich\r\n').toString('latin1').split('\n').slice(0, -1);
    const bytes = Buffer.from(lines.map((line) => `${prefix}${line}\n`).join(''), 'latin1');
    expect(clean(bytes).text).toBe(`${prefix}name\n${prefix}José\n${prefix}Zürich\n`);
  });
});

describe.each([undefined, PTY])('with the terminal %j', (size) => {
  const line = (text) => `${text}${size ? '\r\n' : '\n'}`;

  test('lines of text between binary data stay', () => {
    const rows = times(3000, (n) => line(`row ${n}`));
    const { text } = clean(
      join(noise(5000), line(''), line('ok'), noise(5000, 'b'), rows, noise(5000, 'c')),
      { size },
    );
    expect(text).toContain('\nok\n');
    expect(text).toContain(rows.replaceAll('\r', ''));
    expect(text.match(/\[binary output: \d+ bytes\]/g)).toHaveLength(3);
  });

  test('an archive is named, and what is left out is handed over', () => {
    const archive = gzipSync(times(20_000, (n) => `${n ** 3}\n`));
    const { text, skipped } = clean(archive, { size });
    const named = [...text.matchAll(/\[binary output: (\d+) bytes\]/g)];
    expect(named.reduce((sum, [, bytes]) => sum + Number(bytes), 0)).toBe(skipped.length);
    expect(skipped.length).toBeGreaterThan(0.98 * archive.length);
  });

  test('padding is named, and the text beside it stays', () => {
    expect(clean(`id=a${'\0'.repeat(60)}${line('')}${line('b')}`, { size }).text).toBe(
      'id=a\n[binary output: 60 bytes]\nb\n',
    );
  });
});

describe('on a pty', () => {
  test('a write that ends in the last column loses nothing', () => {
    const line = `${'x'.repeat(80)}y`;
    const { text } = clean(`${line}\r\n`.repeat(1100), { size: PTY, sizes: [80, 3], looks: true });
    expect(text === `${line}\n`.repeat(1100)).toBe(true);
  });

  test.each([
    ['a string that is never closed', '\x1b]0;a\r\nb\x1bPc\r\nd\u009de', '0;a\nbc\nde'],
    ['a match of grep that ends in CR', '\x1b[01;31m\x1b[Kfound\r\x1b[m\x1b[K\r\n', 'found\n'],
    ['a scroll by an escape', 'a\r\nb\r\n\x1b[2147483647S\x1b[Hc', 'a\nb\nc'],
    ['a status line below a region', `\x1b[1;23r${times(99, (n) => `${n}\r\n`)}`, times(99, (n) => `${n}\n`)],
    [
      'a header above a region',
      `top\x1b[2;24r\x1b[2H${times(99, (n) => `${n}\r\n`)}`,
      times(99, (n) => `${n === 78 ? 'top\n' : ''}${n}\n`),
    ],
    ['many combining marks', `a${'\u0301'.repeat(40)}`, `a${'\u0301'.repeat(30)}◌${'\u0301'.repeat(10)}`],
  ])('%s hides no text', (_, input, text) => {
    expect(clean(input, { size: PTY }).text).toBe(text);
  });

  test('a full screen has no trailing spaces, and a prompt keeps its own', () => {
    const screen = `\x1b[?1049h\x1b[H${'one'.padEnd(80)}${'~'.padEnd(80).repeat(2)}`;
    expect(clean(screen, { size: PTY }).text).toBe('one\n~\n~\n');
    const redrawn = `\x1b[?1049h\x1b[H${'x'.repeat(90)}\x1b[H${'a'.repeat(80)}\x1b[2H${'b'.repeat(10)}`;
    expect(clean(redrawn, { size: PTY }).text).toBe(`${'a'.repeat(80)}\n${'b'.repeat(10)}\n`);
    expect(clean('name? ', { size: PTY }).text).toBe('name? ');
  });

  testIf(process.platform !== 'win32')(
    'output comes in pieces that the emulator is soon done with',
    async () => {
      const flood = `process.stdout.write('a'.repeat(500_000))`;
      const job = spawnInJob(process.execPath, ['-e', flood], { pty: true });
      let largest = 0;
      for await (const [{ length }] of on(job.pty, 'data', { close: ['end'] }))
        largest = Math.max(largest, length);
      expect([largest > 0, largest <= 8192]).toEqual([true, true]);
    },
  );

  test('a query is answered at once, also after a control byte', () => {
    const answer = jest.fn();
    new Cleaner({ commit() {}, skip() {}, terminal: { ...PTY, answer } }).write(Buffer.from('\x01ab\x1b[6n'));
    expect(answer.mock.calls).toEqual([['\x1b[1;3R']]);
  });
});

test('execInJob and an ACP terminal tell that something was left out', async () => {
  const args = ['-e', 'process.stdout.write(Buffer.alloc(5000))'];
  const named = '[binary output: 5000 bytes]\n';
  expect(await execInJob(process.execPath, args, { clean: true })).toMatchObject({
    stdout: named,
    droppedBytes: 5000,
  });
  const handlers = createTerminalHandlers();
  const terminal = {
    sessionId: 'a',
    ...(await handlers.createTerminal({ sessionId: 'a', command: process.execPath, args })),
  };
  await handlers.waitForTerminalExit(terminal);
  expect(await handlers.terminalOutput(terminal)).toMatchObject({ output: named, truncated: true });
  await handlers.close();
});
