const fs = require('node:fs');

/** A Linux process as /proc shows it, or undefined. */
function statOf(pid) {
  try {
    const line = fs.readFileSync(`/proc/${pid}/stat`, 'latin1');
    const [state, ...rest] = line.slice(line.lastIndexOf(')') + 2).split(' ');
    const [ppid, pgid, sid] = rest.map(Number);
    const name = line.slice(line.indexOf('(') + 1, line.lastIndexOf(')'));
    return { name, state, ppid, pgid, sid, threads: Number(rest[16]), startTime: Number(rest[18]) };
  } catch {
    return undefined;
  }
}

module.exports = { statOf };
