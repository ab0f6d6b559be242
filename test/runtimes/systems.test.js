// The Linux binaries that this machine would not pick. Debian's musl and libstdc++6-arm64-cross must be installed.
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { APP, INSTALLED, newFolder } = require('../package/support/packed');
const { CONTAINED, resultOf, writeProgram } = require('../package/support/program');
const { armNode, qemu } = require('./provision');

test('the arm64 addon and keeper end a daemon, under qemu', () => {
  const project = newFolder();
  for (const name of ['node-gyp-build', 'spawn-in-job']) {
    const module = path.join('node_modules', name);
    fs.cpSync(path.join(APP, module), path.join(project, module), { recursive: true });
  }
  // The kernel cannot run an arm64 file by itself.
  const keeper = path.join('prebuilds', 'linux-arm64', 'job-keeper');
  const wrapper = `#!/bin/sh\nexec '${qemu()}' '${path.join(INSTALLED, keeper)}'\n`;
  fs.writeFileSync(path.join(project, 'node_modules', 'spawn-in-job', keeper), wrapper);

  const command = [qemu(), '-L', '/usr/aarch64-linux-gnu', armNode()];
  expect(resultOf(writeProgram(project), { command })).toEqual(CONTAINED);
});

test("musl's loader finds all that the musl addon needs, but for what Node supplies", () => {
  const addon = path.join(INSTALLED, 'prebuilds', 'linux-x64', 'spawn-in-job.musl.node');
  const { stdout, stderr } = spawnSync('/lib/ld-musl-x86_64.so.1', ['--list', addon], { encoding: 'utf8' });
  expect(stdout).toContain('libc.so =>');
  const complaints = stderr.trim().split('\n');
  expect(complaints.filter((line) => !/: (napi|uv)_\w+: symbol not found$/.test(line))).toEqual([]);
});
