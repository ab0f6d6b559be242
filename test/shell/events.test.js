const fs = require('node:fs');
const path = require('node:path');
const { inHost } = require('../support/host');
const { LINUX, testIf } = require('../support/platform');
const { waitUntil } = require('../support/processes');
const { PATIENT, openShell } = require('./support');

function record(shell) {
  const seen = { names: [], text: '', current: '', outputs: [] };
  for (const name of ['start', 'output', 'exit', 'end']) shell.on(name, () => seen.names.push(name));
  shell.on('output', (event) => {
    seen.outputs.push(event);
    seen.text += event.text;
    seen.current = event.current;
  });
  return seen;
}

const gate = (name) => `until [ -e ${name} ]; do sleep 0.02; done`;
const open = (shell, name) => fs.writeFileSync(path.join(shell.cwd, name), '');

test.each([false, true])(
  'output comes live, with a bar in place, and the reply stays whole (pty: %s)',
  async (pty) => {
    const shell = openShell();
    const seen = record(shell);
    const running = shell.run(
      `echo one; printf '\\r10%%'; ${gate('a')}; printf '\\r50%%'; ${gate('b')}; printf '\\r100%%\\ntwo'`,
      { pty },
    );
    expect(seen.names).toEqual(['start']);
    await waitUntil(() => seen.current === '10%');
    open(shell, 'a');
    await waitUntil(() => seen.current === '50%');
    expect(seen.text).toBe('one\n');
    open(shell, 'b');
    expect((await running).output).toBe('one\n100%\ntwo');
    expect([seen.text, seen.current, seen.names.slice(-3)]).toEqual([
      'one\n100%\ntwo',
      '',
      ['output', 'exit', 'end'],
    ]);
  },
);

test('a display of several rows is redrawn in `current`', async () => {
  const shell = openShell();
  const seen = record(shell);
  const frame = (n) => `printf '\\033[2Aa ${n}\\nb ${n}\\n'`;
  // In one write, which the shell's own printf is not: a line that is seen before any redraw is given as finished.
  const running = shell.run(`env printf 'a 0\\nb 0\\n\\033[2Aa 1\\nb 1\\n'; ${gate('a')}; ${frame(2)}`);
  await waitUntil(() => seen.current === 'a 1\nb 1\n');
  open(shell, 'a');
  expect([(await running).output, seen.text]).toEqual(['a 2\nb 2\n', 'a 2\nb 2\n']);
});

test('a flood gives few events, each within maxOutput, and its end', async () => {
  const shell = openShell({ maxOutput: 500 });
  const seen = record(shell);
  const { durationMs } = await shell.run('seq 400000; printf %0900d 0');
  expect(seen.outputs.length).toBeLessThanOrEqual(durationMs / 50 + 3);
  expect(seen.outputs.filter(({ text, current }) => text.length + current.length > 500)).toEqual([]);
  expect(seen.text).toMatch(/^1\n2\n[^]*characters left out[^]*00000$/);
});

testIf(LINUX)(
  "an exit, a crash and the end are told, and take nothing from the model's next read",
  async () => {
    const shell = openShell();
    const told = [];
    for (const name of ['exit', 'end'])
      shell.on(name, ({ finished }) => told.push([name, finished.map(({ exitCode }) => exitCode)]));
    await shell.run(`(${gate('a')}; echo last words; exit 9) &`);
    open(shell, 'a');
    await waitUntil(() => told.length === 3);
    expect(told).toEqual([
      ['exit', []],
      ['exit', [9]],
      ['end', [9]],
    ]);
    expect((await shell.read(1)).output).toMatch(/^last words\n\[bash \(pid \d+\) exited with 9\]\n$/);
  },
);

test('a line that never ran has its events too, and `once` and `off` work', async () => {
  const shell = openShell();
  const seen = record(shell);
  const never = () => seen.names.push('removed');
  shell.on('start', never).off('start', never);
  const ended = new Promise((resolve) => shell.once('end', resolve));
  await shell.run('true', { signal: AbortSignal.abort() });
  expect([seen.names, (await ended).exitCode]).toEqual([['start', 'exit', 'end'], null]);
});

test("`background` works from within 'start'", async () => {
  const shell = openShell().on('start', ({ id }) => shell.background(id));
  expect((await shell.run('sleep 0.2; echo done', { timeoutMs: 1 })).state).toBe('running');
  expect((await shell.read(1, PATIENT)).output).toBe('done\n');
});

test('a listener that throws or rejects costs a warning', async () => {
  const main = async () => {
    const shell = require('spawn-in-job/shell').createShell();
    const warnings = [];
    process.on('warning', ({ message }) => warnings.push(message));
    let heard = '';
    shell.on('start', () => Promise.reject(new Error('late')));
    shell.on('output', () => JSON.parse('{')).on('output', ({ text }) => (heard += text));
    const { output } = await shell.run('echo a');
    await new Promise((resolve) => setTimeout(resolve, 20));
    return [output, heard, warnings.length];
  };
  expect(await inHost(main)).toEqual(['a\n', 'a\n', 2]);
});

test('a slow listener gets fewer events, and all the text, and the reply is whole', async () => {
  const shell = openShell();
  const seen = record(shell);
  shell.on('output', () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100));
  const { output, durationMs } = await shell.run('for n in $(seq 40); do echo $n; sleep 0.02; done');
  const all = Array.from({ length: 40 }, (_, index) => `${index + 1}\n`).join('');
  expect([output, seen.text]).toEqual([all, all]);
  expect(seen.outputs.length).toBeLessThanOrEqual(durationMs / 400 + 3);
});
