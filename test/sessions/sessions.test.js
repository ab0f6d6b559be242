// The judge is one real shell that reads the same lines. BASH_UNDER_TEST names another bash, and SEED other sessions.
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { findTool, needsTools } = require('../support/needs');
const { describeIf } = require('../support/platform');
const { generate } = require('./generate');
const { compare } = require('./judge');

const SEED = Number(process.env.SEED ?? 1);
const CORPUS = fs
  .readFileSync(path.join(__dirname, 'corpus.txt'), 'utf8')
  .split(/^## /m)
  .slice(1)
  .map((text) => {
    const [heading, ...lines] = text.trimEnd().split(/\n\$ /);
    const [name, shells] = heading.split(': ');
    return { name, shells: shells.split(' '), lines };
  });

test('the corpus has 300 lines or more', () => {
  expect(CORPUS.flatMap(({ lines }) => lines).length).toBeGreaterThanOrEqual(300);
});

for (const kind of ['bash', 'zsh', 'dash']) {
  const file = (kind === 'bash' && process.env.BASH_UNDER_TEST) || findTool(kind);
  const isNewBash = kind === 'bash' && execFileSync(file, ['-c', 'echo $BASH_VERSINFO']) >= 4;
  const written = CORPUS.filter(
    ({ shells }) => shells.includes(kind) || (isNewBash && shells.includes('bash4')),
  );
  const generated = generate(kind, SEED, 10).map((lines, index) => ({
    name: `generated ${SEED}.${index}`,
    lines,
  }));
  describeIf(needsTools(kind, 'git', 'python3')).each([
    ['on pipes', { pty: false }, [...written, ...generated]],
    ['on a pty', { pty: true }, [...written, ...generated]],
    ['under a wrapper', { pty: false, wrap: (command) => command }, written],
  ])(`${kind} %s`, (_, options, sessions) => {
    test.each(sessions)('$name', async ({ lines }) => {
      const { ours, real } = await compare(file, lines, options);
      expect(ours).toEqual(real);
    });
  });
}
