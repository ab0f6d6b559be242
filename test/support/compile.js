const { execFileSync } = require('node:child_process');
const { createHash, randomUUID } = require('node:crypto');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

/** Compiles a C program once for each version of its source, where any user can run it. Returns its path. */
function compiled(source, [compiler, ...flags] = [process.env.CC ?? 'cc']) {
  const hash = createHash('sha256').update(fs.readFileSync(source)).update(flags.join(' '));
  const version = hash.digest('hex').slice(0, 12);
  const folder = path.join(os.tmpdir(), `spawn-in-job-fixtures-${process.getuid()}`, version);
  const program = path.join(folder, path.basename(source, '.c'));
  if (!fs.existsSync(program)) {
    fs.mkdirSync(folder, { recursive: true });
    // Test files run side by side, and none may see a half-written program.
    const draft = `${program}.${randomUUID()}`;
    execFileSync(compiler, [...flags, '-O2', '-pthread', '-o', draft, source]);
    fs.renameSync(draft, program);
  }
  return program;
}

module.exports = { compiled };
