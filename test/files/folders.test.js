const fs = require('node:fs');
const path = require('node:path');
const { findBash } = require('../../dist/files/programs');
const { inHost, startHost, ROOT } = require('../support/host');
const { WINDOWS, testIf } = require('../support/platform');
const { killFixture, waitUntil } = require('../support/processes');
const { scratchFolder } = require('../support/scratch');

const MODULE = path.join(ROOT, 'dist/job/temporary-folder');
const NOBODY = 65534;
const under = (TMPDIR) => ({ env: { ...process.env, TMPDIR, TEMP: TMPDIR } });

const REPLACEMENTS = [
  ['one that others can write to', true, 'open'],
  ['a link', true, 'link'],
  ["another user's", process.getuid?.() === 0, 'foreign'],
];
for (const [what, possible, kind] of REPLACEMENTS) {
  testIf(!WINDOWS && possible)(
    `a temporary folder that was replaced by ${what} is neither used nor removed`,
    async () => {
      const [TMPDIR, elsewhere] = [scratchFolder(), scratchFolder()];
      const [first, second] = await inHost(
        async ({ module, kind, elsewhere, nobody }) => {
          const fs = require('node:fs');
          const folder = new (require(module).TemporaryFolder)('test');
          const first = folder.ensure();
          fs.rmdirSync(first);
          if (kind === 'link') fs.symlinkSync(elsewhere, first);
          else fs.mkdirSync(first, 0o700);
          if (kind === 'open') fs.chmodSync(first, 0o777);
          if (kind === 'foreign') fs.chownSync(first, nobody, nobody);
          const second = folder.ensure();
          await folder.remove();
          return [first, second];
        },
        { module: MODULE, kind, elsewhere, nobody: NOBODY },
        under(TMPDIR),
      );
      expect(second).not.toBe(first);
      expect(fs.readdirSync(TMPDIR)).toEqual([path.basename(first)]);
    },
  );
}

testIf(!WINDOWS)('a place in which another user could swap the folder is passed over', async () => {
  const TMPDIR = scratchFolder();
  fs.chmodSync(TMPDIR, 0o777);
  const [made, mode] = await inHost(
    (module) => {
      const made = new (require(module).TemporaryFolder)('test').ensure();
      return [made, require('node:fs').statSync(made).mode & 0o777];
    },
    MODULE,
    under(TMPDIR),
  );
  expect([path.dirname(made), mode]).toEqual([fs.realpathSync('/tmp'), 0o700]);
  expect(fs.existsSync(made)).toBe(false);
});

for (const mechanism of [undefined, WINDOWS ? 'taskkill' : 'process-group']) {
  test(`a temporary folder goes with a host that is killed (${mechanism ?? 'default'})`, async () => {
    const TMPDIR = scratchFolder();
    const host = startHost(
      ({ module, mechanism }) => {
        const made = new (require(module).TemporaryFolder)('test', mechanism).ensure();
        require('node:fs').writeFileSync(`${made}/log`, 'text');
        setTimeout(() => {}, 50_000);
      },
      { module: MODULE, mechanism },
      under(TMPDIR),
    );
    await waitUntil(() => fs.readdirSync(TMPDIR, { recursive: true }).length === 2, 'the log');
    killFixture(host.child.pid);
    await waitUntil(() => fs.readdirSync(TMPDIR).length === 0, 'the removal');
    expect(fs.readdirSync(TMPDIR)).toEqual([]);
  });
}

testIf(!WINDOWS)('neither a folder nor a plain file that is named bash is taken for the program', () => {
  const folders = [scratchFolder(), scratchFolder(), scratchFolder()];
  const [folder, plain, program] = folders.map((each) => path.join(each, 'bash'));
  fs.mkdirSync(folder);
  fs.writeFileSync(plain, '');
  fs.writeFileSync(program, '', { mode: 0o755 });
  expect(findBash(folders.join(path.delimiter))).toBe(program);
});
