// The lint rule, under the project's own configuration, on a copy with planted imports.
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { importCycles } = require('../scripts/import-cycles');
const { ROOT } = require('./support/host');
const { scratchFolder } = require('./support/scratch');

const REFUSED = [
  ['hooks/b.ts', "import type { X } from '../acp'; export type Y = X;"],
  ['hooks/c.ts', "export const x = require('../native');"],
  ['hooks/d.ts', 'export const x = import(`../acp/channel.js`);'],
  ['hooks/e.ts', "export type X = typeof import('../acp/channel');"],
  ['hooks/f.ts', "export * from '..';"],
  ['hooks/g.ts', "export { x } from 'spawn-in-job/acp';"],
  ['new-front/a.ts', "import x = require('../hooks/types'); x();"],
  ['backends/keeper/a.ts', "import '../../facade/tap';"],
  ['job/b.ts', "import '../exec/collect';"],
  ['addon/a.ts', "import '../output/collector';"],
  ['support/a.ts', "import '../addon/load';"],
  ['index.ts', "import './hooks';"],
];
const ALLOWED = [
  [
    'acp/a.ts',
    "import '../job/start'; import '../exec/collect'; import '../support/timer'; import './channel';",
  ],
  ['backends/windows/a.ts', "import '../../addon/load'; import '../pipes'; import 'node:fs';"],
  ['job/a.ts', "import '../backends/select'; import '../../package.json';"],
];

test('the linter refuses each form of an import that points up or sideways, and no other', () => {
  const cwd = scratchFolder();
  for (const file of ['.oxlintrc.json', 'scripts/layers.js'])
    fs.cpSync(path.join(ROOT, file), path.join(cwd, file));
  for (const [file, source] of [...REFUSED, ...ALLOWED]) {
    fs.mkdirSync(path.dirname(path.join(cwd, 'lib', file)), { recursive: true });
    fs.writeFileSync(path.join(cwd, 'lib', file), source);
  }
  const oxlint = path.join(ROOT, 'node_modules', 'oxlint', 'bin', 'oxlint');
  const { status, stdout } = spawnSync(process.execPath, [oxlint, '--format=json', 'lib'], {
    cwd,
    encoding: 'utf8',
  });
  const refused = JSON.parse(stdout).diagnostics.map(
    ({ filename, code }) => `${filename.replaceAll('\\', '/')} ${code}`,
  );
  expect(refused.sort()).toEqual(REFUSED.map(([file]) => `lib/${file} layers(imports-point-down)`).sort());
  expect(status).toBe(1);
});

test('lib has no import cycle', () => {
  expect(importCycles(path.join(ROOT, 'lib'))).toEqual([]);
});

test('a cycle through a type and a lazy require is found', () => {
  const folder = scratchFolder();
  fs.mkdirSync(path.join(folder, 'b'));
  fs.writeFileSync(path.join(folder, 'a.ts'), "export const b = () => require('./b');");
  fs.writeFileSync(path.join(folder, 'b', 'index.ts'), "import type { b } from '../a';");
  expect(importCycles(folder)).toEqual(['a.ts > b/index.ts > a.ts']);
});
