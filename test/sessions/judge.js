// Runs a session twice, in one real shell that reads it as a script and in ours, and gives what each line did in both.
const fs = require('node:fs');
const path = require('node:path');
const { execInJob } = require('spawn-in-job');
const { createShell } = require('spawn-in-job/shell');
const { scratchFolder } = require('../support/scratch');

const PROJECT = {
  'README.md': '# App\n\nIt works.\n',
  'package.json': '{\n  "name": "app",\n  "scripts": { "test": "echo \\"ok\\"" }\n}\n',
  'data.csv': 'apple,1\nfig,2\npear,3\n',
  '.env': '# settings\nDB_HOST=localhost\nDB_NAME=app\n',
  'src/a.js': '// TODO: a\n',
  'src/b.js': 'b();\n// TODO: b\n',
  'docs/guide.md': 'Read me.\n',
};
/** Each shell has its own, and a terminal its own name. */
const UNCOMPARED = ['_', 'SHLVL', 'PWD', 'OLDPWD', 'GPG_TTY', 'TERM', 'LOGNAME', 'GIT_EDITOR'];

function makeProject(top) {
  fs.rmSync(top, { recursive: true, force: true });
  for (const [name, text] of Object.entries(PROJECT)) {
    fs.mkdirSync(path.dirname(path.join(top, 'app', name)), { recursive: true });
    fs.writeFileSync(path.join(top, 'app', name), text);
  }
}

/** Without where in its input the shell was when it complained, and without the notices of jobs that dash prints on a terminal. */
function plain(output) {
  return output
    .replace(/^(\/.*\/script|\w+sh|sh|\(eval\)):( line)? ?(\d+:)? ?(eval: )?/gm, 'shell: ')
    .replace(/^\[\d\] \+ .*\n/gm, '');
}

function comparable(env) {
  return Object.fromEntries(
    Object.entries(env).filter(([name]) => /^\w+$/.test(name) && !UNCOMPARED.includes(name)),
  );
}

async function inRealShell(file, lines, { cwd, env, pty }) {
  const kind = path.basename(file);
  const [script, envFile] = ['script', 'env'].map((name) => path.join(cwd, '..', name));
  const builtin = kind === 'dash' ? 'command' : 'builtin';
  const mark = `__mark() { ${builtin} printf '<<<%s %s>>>\\n' $1 "$PWD"; return $1; }`;
  const setUp = [
    kind === 'bash' ? 'shopt -s expand_aliases' : '',
    // A shell on a terminal has job control.
    pty ? 'set -m' : '',
  ];
  const rows = lines.flatMap((line) => [line, '__mark $?']);
  fs.writeFileSync(script, [...setUp, mark, ...rows, `/usr/bin/env -0 >'${envFile}'`].join('\n'));
  const { stdout } = await execInJob(file, [script], {
    cwd,
    env,
    clean: true,
    reject: false,
    timeoutMs: 30_000,
    ...(pty
      ? { pty: { columns: 120, rows: 40 } }
      : { mergeStderr: true, realPipes: true, stdio: ['ignore', 'pipe', 'pipe'] }),
  });
  const steps = [...stdout.matchAll(/([^]*?)<<<(\d+) (.*)>>>\n/g)].map(
    ([, output, status, folder], index) => ({
      line: lines[index],
      output: plain(output),
      status: Number(status),
      folder,
    }),
  );
  const pairs = fs.readFileSync(envFile, 'utf8').split('\0').slice(0, -1);
  return { steps, env: comparable(Object.fromEntries(pairs.map((pair) => pair.split(/=(.*)/s, 2)))) };
}

/** `options` are the shell's, and `pty`. */
async function compare(file, lines, { pty, ...options }) {
  const top = path.join(scratchFolder(), 'home');
  const cwd = path.join(top, 'app');
  makeProject(top);
  const given = {
    PATH: '/usr/bin:/bin',
    HOME: top,
    LANG: 'C.UTF-8',
    FIRST: 'first',
    GIT_CONFIG_NOSYSTEM: '1',
  };
  const shell = createShell({ shell: file, cwd, env: given, ...options });
  const env = { ...shell.env };
  // Ours stands in for having none.
  delete env.GIT_EDITOR;
  const steps = [];
  try {
    for (const line of lines) {
      const { output, exitCode } = await shell.run(line, { pty, waitMs: 30_000 });
      steps.push({ line, output: plain(output), status: exitCode, folder: shell.cwd });
    }
  } finally {
    await shell.close();
  }
  const ours = { steps, env: comparable(shell.env) };
  makeProject(top);
  return { ours, real: await inRealShell(file, lines, { cwd, env, pty }) };
}

module.exports = { compare };
