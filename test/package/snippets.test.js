// Every fenced `js` block of the manual is a whole program. They are read from the tarball, and run beside it.
const fs = require('node:fs');
const path = require('node:path');
const { APP, INSTALLED } = require('./support/packed');
const { run } = require('./support/run');

const pages = fs
  .readdirSync(INSTALLED, { recursive: true })
  .filter((file) => /^(README|docs\/.*)\.md$/.test(file));

const snippets = pages.flatMap((page) => {
  const text = fs.readFileSync(path.join(INSTALLED, page), 'utf8');
  return [...text.matchAll(/^ *```(?:js|javascript|mjs|cjs)\b.*\n([^]*?)^ *```/gm)].map((block) => [
    `${page}:${text.slice(0, block.index).split('\n').length}`,
    block[1],
  ]);
});

test('the README has an example to run', () => {
  expect(snippets.map(([place]) => place)).toContainEqual(expect.stringMatching(/^README/));
});

test.each(snippets)('the example at %s runs to its end', (_, source) => {
  const folder = fs.mkdtempSync(path.join(APP, 'snippet-'));
  const file = /^\s*import\s/m.test(source) ? 'example.mjs' : 'example.cjs';
  fs.writeFileSync(path.join(folder, file), source);
  const { stderr } = run(process.execPath, [file], { cwd: folder, timeout: 60_000 });
  expect(stderr).not.toContain('SPAWN_IN_JOB_DEGRADED');
});

const prose = (page) =>
  fs.readFileSync(path.join(INSTALLED, page), 'utf8').replace(/^ *```[^]*?^ *```/gm, '');

/** As GitHub and npm name a heading. */
const anchorsOf = (page) =>
  [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test('every link leads to a file of the package, and to a heading in it', () => {
  const links = pages.flatMap((page) =>
    [...prose(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([link, file, anchor]) => ({
      place: `${page}: ${link}`,
      target: file ? path.join(path.dirname(page), file) : page,
      anchor,
    })),
  );
  const leads = ({ target, anchor }) =>
    fs.existsSync(path.join(INSTALLED, target)) && (!anchor || anchorsOf(target).includes(anchor));
  expect(links.length).toBeGreaterThan(pages.length);
  expect(links.filter((link) => !leads(link)).map(({ place }) => place)).toEqual([]);
});

test("the manual's NODE_OPTIONS line works in a folder with a space in its name", () => {
  const manual = fs.readFileSync(path.join(INSTALLED, 'docs', 'child-process.md'), 'utf8');
  const [, setting] = manual.match(/^(NODE_OPTIONS=.*) npm test$/m);
  const { stdout } = run(
    'sh',
    ['-c', `${setting} node -p 'child_process.execSync("cat /proc/$PPID/comm") + ""'`],
    { cwd: APP },
  );
  expect(stdout.trim()).toBe('job-keeper');
});
