const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');

/** Runs a program to its end. Returns its stdout and stderr, or throws with both if it fails. */
function run(file, args, { env, ...options } = {}) {
  const { status, signal, error, stdout, stderr } = spawnSync(file, args, {
    encoding: 'utf8',
    env: { ...process.env, SPAWN_IN_JOB_BINARIES: undefined, ...env },
    timeout: 500_000,
    killSignal: 'SIGKILL',
    ...options,
  });
  if (status === 0 && !error) return { stdout, stderr };
  throw new Error(`${file} ${args.join(' ')} ended with ${error ?? status ?? signal}:\n${stdout}${stderr}`);
}

/** Makes `folder` a new project, and runs `npm install` there. */
function install(folder, args, env) {
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(path.join(folder, 'package.json'), '{ "private": true }');
  const quick = ['--prefer-offline', '--no-audit', '--no-fund'];
  run('npm', ['install', '--prefix', folder, ...quick, ...args], { cwd: folder, env });
  return folder;
}

/** A folder to use as the whole PATH: npm runs with it, and nothing compiles. */
function pathWithoutCompiler(parent) {
  const folder = fs.mkdtempSync(path.join(parent, 'path-'));
  for (const name of ['node', 'npm', 'sh']) {
    fs.symlinkSync(run('sh', ['-c', 'command -v "$0"', name]).stdout.trim(), path.join(folder, name));
  }
  return folder;
}

module.exports = { install, pathWithoutCompiler, run };
