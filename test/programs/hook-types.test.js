const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { ROOT } = require('../support/host');
const { scratchFolder } = require('../support/scratch');

const OPTIONS = [
  'Hook',
  'HookCall',
  'HookIdentity',
  'HookRunnerOptions',
  'PolicyOptions',
  'HostLayer',
  'InvocationLayer',
];

function compile(args) {
  const flags =
    '--ignoreConfig --noEmit --strict --exactOptionalPropertyTypes --skipLibCheck --module node20 --types node';
  const tsc = path.join(ROOT, 'node_modules', 'typescript', 'bin', 'tsc');
  const { status, stdout } = spawnSync(process.execPath, [tsc, ...flags.split(' '), ...args], {
    cwd: ROOT,
    encoding: 'utf8',
  });
  return { status, stdout };
}

test('with exactOptionalPropertyTypes, every optional field of a hook, a call and a runner takes undefined', () => {
  const program = path.join(scratchFolder(), 'program.cts');
  const lines = [
    `import type * as hooks from ${JSON.stringify(path.join(ROOT, 'dist', 'hooks', 'index.js'))};`,
    'type Optional<T> = { [K in keyof T]-?: {} extends Pick<T, K> ? K : never }[keyof T];',
    'declare function unset<T>(): Record<Optional<T>, undefined>;',
    ...OPTIONS.map((name) => `unset<hooks.${name}>() satisfies Partial<hooks.${name}>;`),
    '// @ts-expect-error',
    'unset<{ strict?: number }>() satisfies { strict?: number };',
  ];
  fs.writeFileSync(program, lines.join('\n'));
  expect(compile([program])).toEqual({ status: 0, stdout: '' });
});

test("the examples in the hooks' manual compile under strict TypeScript", () => {
  const folder = scratchFolder();
  const files = ['hooks', 'hook-files', 'hook-formats'].flatMap((page) => {
    const text = fs.readFileSync(path.join(ROOT, 'docs', `${page}.md`), 'utf8');
    return [...text.matchAll(/^```(ts|js)\n([^]*?)^```/gm)].map(([, language, source], index) => {
      const file = path.join(folder, `${page}-${index}.${language === 'ts' ? 'mts' : 'cjs'}`);
      fs.writeFileSync(file, source);
      return file;
    });
  });
  expect(files.length).toBeGreaterThan(3);
  fs.mkdirSync(path.join(folder, 'node_modules'));
  fs.symlinkSync(ROOT, path.join(folder, 'node_modules', 'spawn-in-job'), 'junction');
  expect(compile(['--checkJs', '--target', 'es2023', ...files])).toEqual({ status: 0, stdout: '' });
});
