const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { compiled } = require('./compile');

/** The program that fixtures/shapes.c describes. */
function shapesProgram() {
  return compiled(path.join(__dirname, '..', 'fixtures', 'shapes.c'));
}

/** A FIFO that every process of a shape holds open, so that the kernel says when the last has gone, whatever its pid. */
function openWitness() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'witness-'));
  const fifo = path.join(folder, 'fifo');
  execFileSync('mkfifo', [fifo]);
  const fd = fs.openSync(fifo, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
  return {
    env: { ...process.env, SHAPES_WITNESS: fifo },
    /** Reading finds the end when nobody holds it, and would block while somebody does. */
    isHeld() {
      try {
        return fs.readSync(fd, Buffer.alloc(1)) > 0;
      } catch (error) {
        if (error.code === 'EAGAIN') return true;
        throw error;
      }
    },
    close() {
      fs.closeSync(fd);
      fs.rmSync(folder, { recursive: true });
    },
  };
}

module.exports = { openWitness, shapesProgram };
