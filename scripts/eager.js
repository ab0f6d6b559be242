// V8 parses a function twice: quickly when its file is loaded, and in full at its first call. For a function in
// parentheses it does only the second, at once. eager.json names, for each part, the functions that a process's first
// job calls, and the bundler puts those in parentheses. A list that is out of date costs only time.
// To record it anew, after a build: node scripts/eager.js
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const ROOT = path.join(__dirname, '..');
const LIST = path.join(__dirname, 'eager.json');

const HOOK_FILE = path.join(ROOT, '.cache', 'eager-hooks.json');

/** For each part, the arguments of the smallest program that loads it. */
const PROGRAMS = {
  core: ['-e', "require('spawn-in-job').execInJob('true')"],
  facade: ['-e', "require('spawn-in-job').spawnInJob('true')"],
  hooks: [
    '-e',
    "new (require('spawn-in-job/hooks').HookRunner)().run({ command: 'true' }, { event: 'Any', cwd: '/' })",
  ],
  'hook-files': [
    '-e',
    `const { HookRunner, loadHooks } = require('spawn-in-job/hooks');
    loadHooks({ projectDir: '/', formats: [], files: [{ file: process.argv[1], format: 'claude' }] }).then((set) =>
      new HookRunner().dispatch(set, { event: 'PreToolUse', input: { tool_name: 'Bash' }, cwd: '/' }))`,
    HOOK_FILE,
  ],
  cli: ['dist/cli/main.js', '--', 'true'],
};

/** A top-level function as Prettier lays it out, unless it follows a signature of its own. */
const DECLARATION = /^(export )?((?:async )?function (\w+)\b[^]*?^\})$/gm;

/** `source` with the hints for `part`. Every line keeps its number. */
function withHints(source, part) {
  const names = JSON.parse(fs.readFileSync(LIST, 'utf8'))[part]?.split(' ') ?? [];
  const own = Array.from(
    source.matchAll(/^(?:export )?(?:async )?(?:function|class) (\w+)/gm),
    (found) => found[1],
  );
  return source.replace(DECLARATION, (whole, exported = '', code, name, at) => {
    if (!names.includes(name) || /^(export )?(async )?function /m.test(code.slice(1))) return whole;
    // A variable is not hoisted with its value, so no statement before it may lead into the module's own code.
    const statements = source
      .slice(0, at)
      .replace(/^(export )?(async )?(function|class) [^]*?^\}$/gm, '')
      .replace(/^\s*(\/\*\*[^]*?\*\/|\/\/.*)/gm, '');
    const mayRunEarlier = new RegExp(`\\b(${own.join('|')})\\b`).test(statements);
    return mayRunEarlier ? whole : `${exported}var ${name} = (${code});`;
  });
}

function calledIn(part) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'eager-'));
  try {
    const env = { ...process.env, NODE_V8_COVERAGE: folder };
    execFileSync(process.execPath, PROGRAMS[part], { cwd: ROOT, env });
    const { result } = JSON.parse(fs.readFileSync(path.join(folder, fs.readdirSync(folder)[0]), 'utf8'));
    const { functions } = result.find(({ url }) => url.endsWith(`/parts/${part}.js`));
    const text = fs.readFileSync(path.join(ROOT, 'dist', 'parts', `${part}.js`), 'utf8');
    const called = functions.filter(
      ({ ranges: [{ count, startOffset }] }) =>
        count > 0 && /^(async )?function\b/.test(text.slice(startOffset, startOffset + 20)),
    );
    // esbuild numbers the names that two modules share.
    const names = called.map(({ functionName }) => functionName.replace(/\d+$/, ''));
    return [...new Set(names)].filter((name) => /^[a-z]/.test(name)).sort((a, b) => a.localeCompare(b, 'en'));
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

module.exports = { withHints };
if (require.main === module) {
  const group = { matcher: 'Bash', hooks: [{ type: 'command', command: 'true' }] };
  fs.writeFileSync(HOOK_FILE, JSON.stringify({ hooks: { PreToolUse: [group] } }));
  const lists = Object.keys(PROGRAMS).map((part) => [part, calledIn(part).join(' ')]);
  fs.writeFileSync(LIST, `${JSON.stringify(Object.fromEntries(lists), null, 2)}\n`);
}
