// The ways to start a tree and end it. Each is `(file, args, env) => { child, end(signal) }`.
const { execFileSync, spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const { createRequire } = require('node:module');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { promisify } = require('node:util');
const { spawnInJob } = require('spawn-in-job');
const { builtNodePty } = require('../test/support/node-pty');
const { bareKeeper } = require('./bare-keeper');

const PEERS = path.join(__dirname, 'peers');
const STDIO = ['ignore', 'pipe', 'ignore'];
const OURS = 'spawn-in-job';

// Reading extra certificates can triple a Node's start, which hides what a library adds to it. Only npm keeps them.
const USERS_ENV = { ...process.env };
delete process.env.NODE_EXTRA_CA_CERTS;

function peerPath(name) {
  if (!fs.existsSync(path.join(PEERS, 'node_modules', name))) {
    execFileSync('npm', ['ci', '--ignore-scripts', '--loglevel=error'], {
      cwd: PEERS,
      env: USERS_ENV,
      stdio: ['ignore', 2, 2],
    });
  }
  return createRequire(path.join(PEERS, 'package.json')).resolve(name);
}

const peerUrl = (name) => pathToFileURL(peerPath(name)).href;

const nodePtyFolder = () => builtNodePty(path.dirname(peerPath('node-pty/package.json')));

function execaUrl() {
  peerPath('execa');
  return pathToFileURL(path.join(PEERS, 'execa.mjs')).href;
}

const inJob = (mechanism) => (file, args, env) => {
  const job = spawnInJob(file, args, { env, stdio: STDIO, mechanism, graceMs: 60_000 });
  return { child: job.child, end: (signal) => (signal === 'SIGKILL' ? job.kill() : job.terminate()) };
};

const plain = (send) => (file, args, env) => {
  const child = spawn(file, args, { env, stdio: STDIO });
  return { child, end: (signal) => Promise.all([once(child, 'exit'), send(child, signal)]) };
};

/** It ends the root's group alone. */
const underBareKeeper = (file, args, env) =>
  plain((child, signal) => child.kill(signal === 'SIGKILL' ? 'SIGUSR1' : signal))(
    bareKeeper(),
    [file, ...args],
    env,
  );

const onPty = (library) => (file, args, env) => {
  const terminal = library.spawn(file, args, { env });
  const exited = new Promise((resolve) => terminal.onExit(resolve));
  return { child: { stdout: terminal }, end: (signal) => (terminal.kill(signal), exited) };
};

function loadPtyTools() {
  return { [`${OURS}/pty`]: onPty(require('spawn-in-job/pty')), 'node-pty': onPty(require(nodePtyFolder())) };
}

async function loadTools() {
  const treeKill = promisify(require(peerPath('tree-kill')));
  const tools = {
    [OURS]: inJob('subreaper'),
    'process-group': inJob('process-group'),
    child_process: plain((child, signal) => child.kill(signal)),
    'tree-kill': plain((child, signal) => treeKill(child.pid, signal)),
  };
  const { execa } = await import(execaUrl());
  tools.execa = (file, args, env) => {
    const subprocess = execa(file, args, {
      env,
      stdio: STDIO,
      killDescendants: true,
      reject: false,
      buffer: false,
    });
    const exited = once(subprocess.nodeChildProcess, 'exit');
    return { child: subprocess, end: (signal) => Promise.all([exited, subprocess.kill(signal)]) };
  };
  return tools;
}

module.exports = { OURS, execaUrl, loadPtyTools, loadTools, nodePtyFolder, peerUrl, underBareKeeper };
