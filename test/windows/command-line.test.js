// Look-up and quoting touch no Windows call, so these run on every system.
const fs = require('node:fs');
const path = require('node:path');
const fc = require('fast-check');
const { commandLine, resolveCommand, resolveScript } = require('../../dist/backends/windows/command-line');
const { environmentBlock, systemProgram } = require('../../dist/backends/windows/environment');
const { findProgram } = require('../../dist/backends/windows/look-up');
const { scratchFolder } = require('../support/scratch');

const RUNNABLE = { mode: 0o755 };

function folderWith(...names) {
  const folder = scratchFolder();
  for (const name of names) fs.writeFileSync(path.join(folder, name), '', RUNNABLE);
  return folder;
}

/** Splits a line by the C runtime's documented rules. */
function split(line) {
  const words = [];
  let word;
  let quoted = false;
  for (const [token, backslashes] of line.matchAll(/(\\*)"|[^]/g)) {
    if (backslashes !== undefined) {
      word = (word ?? '') + '\\'.repeat(backslashes.length >> 1) + (backslashes.length % 2 ? '"' : '');
      if (backslashes.length % 2 === 0) quoted = !quoted;
    } else if (quoted || !' \t'.includes(token)) {
      word = (word ?? '') + token;
    } else if (word !== undefined) {
      words.push(word);
      word = undefined;
    }
  }
  return word === undefined ? words : [...words, word];
}

describe('a command line', () => {
  test('splits back into the arguments that it was made of', () => {
    const word = fc.string({ unit: fc.constantFrom('\\', '"', ' ', '\t', '\n', 'a', 'é', '😀') });
    const roundTrip = fc.property(fc.array(word), (args) => {
      expect(split(commandLine({ argv0: 'a b', args }))).toEqual(['a b', ...args]);
    });
    fc.assert(roundTrip, { seed: 1, numRuns: 500 });
  });

  test('leaves verbatim arguments alone', () => {
    const args = ['/C', '"a "b" c"'];
    expect(commandLine({ argv0: 'cmd', args, windowsVerbatimArguments: true })).toBe('cmd /C "a "b" c"');
  });
});

describe('the look-up', () => {
  const PATHEXT = '.COM;.EXE;.BAT;.CMD;.JS';

  test('takes the first folder on PATH, and there the first ending in PATHEXT', () => {
    const [first, second] = [folderWith('tool.cmd', 'tool.bat'), folderWith('tool.exe')];
    const find = (endings) =>
      findProgram({ file: 'tool', env: { Path: `${first};${second}`, PathExt: endings } });
    expect(find(PATHEXT)).toBe(path.join(first, 'tool.bat'));
    expect(find('.CMD; .BAT')).toBe(path.join(first, 'tool.cmd'));
    expect(find('.EXE')).toBe(path.join(second, 'tool.exe'));
  });

  test('passes over shell scripts, documents and folders of the same name', () => {
    const [first, second] = [folderWith('tool', 'tool.js'), folderWith('tool.cmd')];
    fs.mkdirSync(path.join(first, 'tool.exe'));
    const env = { PATH: `${first};${second}`, PATHEXT };
    expect(findProgram({ file: 'tool', env })).toBe(path.join(second, 'tool.cmd'));
  });

  test('reads quoted, empty and missing entries of PATH', () => {
    const folder = path.join(scratchFolder(), 'a;b');
    fs.mkdirSync(folder);
    fs.writeFileSync(path.join(folder, 'tool-1.2.exe'), '', RUNNABLE);
    const env = { PATH: `;;${folder}-missing;"${folder}";`, PATHEXT };
    expect(findProgram({ file: 'tool-1.2', env })).toBe(path.join(folder, 'tool-1.2.exe'));
  });

  test("looks for a path in the job's directory, and not on PATH", () => {
    const [cwd, other] = [folderWith('here.cmd'), folderWith('there.cmd')];
    const env = { PATH: other, PATHEXT };
    expect(findProgram({ file: './here', cwd, env })).toBe(path.join(cwd, 'here.cmd'));
    expect(findProgram({ file: './there', cwd, env })).toBeUndefined();
  });
});

describe('a batch file', () => {
  const resolve = (file, args) =>
    resolveCommand({ file, argv0: file, args, cwd: folderWith('tool.cmd'), env: {} });

  test.each(['./tool.cmd', './tool.cmd. .'])("named %p goes through System32's cmd.exe", (name) => {
    const { file, args } = resolve(name, ['a&b']);
    expect(file).toBe(systemProgram('cmd.exe'));
    expect(args.at(-1)).toMatch(/^"".*tool\.cmd" "a&b""$/);
  });

  test('gets a plain word bare, and anything else in quotes', () => {
    const plain = ['activate', '--name', 'C:\\env\\3.12', '@scope/é_日本'];
    const others = ['', ...Array.from(" \t\u00a0\u3000\x85!&'(),;<=>[]^`{|}~", (mark) => `a${mark}`)];
    const line = resolve('./tool.cmd', [...plain, ...others, 'a\\']).args.at(-1);
    const expected = [...plain, ...others.map((word) => `"${word}"`), '"a\\\\"'].join(' ');
    expect(line.slice(line.indexOf('tool.cmd'))).toBe(`tool.cmd" ${expected}"`);
  });

  test.each(['a\nb', 'a\rb'])('is refused the argument %j', (argument) => {
    expect(() => resolve('./tool.cmd', ['fine', argument])).toThrow(/args\[1\] must be free of line breaks/);
  });

  test('is refused a line that cmd.exe cannot take', () => {
    const refusal = expect.objectContaining({ code: 'ENAMETOOLONG' });
    expect(() => resolve('./tool.cmd', ['x'.repeat(8191)])).toThrow(refusal);
  });
});

test('an environment has one entry per name, sorted without regard to case', () => {
  const entries = environmentBlock({ zz: '1', Path: 'old', PATH: 'new', aa: 'é', BB: '' }).split('\0');
  expect(entries.filter((entry) => /^(aa|bb|path|zz)=/i.test(entry))).toEqual([
    'aa=é',
    'BB=',
    'PATH=new',
    'zz=1',
  ]);
});

describe("a server's command", () => {
  function resolved(file, files) {
    const cwd = scratchFolder();
    for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(cwd, name), text, RUNNABLE);
    const call = resolveScript({
      file,
      argv0: file,
      args: ['a b'],
      cwd,
      env: { PATH: '', PATHEXT: '.EXE;.CMD;.JS' },
    });
    return [call.file, ...call.args].map((word) => word.replace(cwd + path.sep, ''));
  }

  test.each([
    ['#!/usr/bin/env node\n', ['node']],
    ['\ufeff#! /usr/local/bin/python3\r\n', ['python3']],
    ['#!/usr/bin/env -S node --no-warnings\nrest', ['node', '--no-warnings']],
    ['#!/bin/sh -e', ['sh', '-e']],
  ])('that starts with %j goes to its interpreter', (text, words) => {
    expect(resolved('server', { server: text })).toEqual([...words, 'server', 'a b']);
    expect(resolved('server', { 'server.js': text })).toEqual([...words, 'server.js', 'a b']);
  });

  test.each(['server', 'server-1.0'])("%s is npm's .cmd file, not the script for sh beside it", (name) => {
    const words = resolved(name, { [name]: '#!/bin/sh\n', [`${name}.cmd`]: '@echo off' });
    expect([words[0], words.at(-1)]).toEqual([systemProgram('cmd.exe'), `""${name}.cmd" "a b""`]);
  });

  test('that is a document is opened by cmd.exe', () => {
    expect(resolved('server.py', { 'server.py': 'pass' }).at(-1)).toBe('""server.py" "a b""');
  });

  test('may be in quotes, and is left to fail if it is missing', () => {
    expect(resolved('"my server"', { 'my server.exe': '#!' })).toEqual(['my server.exe', 'a b']);
    expect(resolved('server', {})).toEqual(['server', 'a b']);
  });
});
