// What a keeper costs, as /proc shows it.
const fs = require('node:fs');

const sumOf = (file, pattern) =>
  [...fs.readFileSync(file, 'utf8').matchAll(pattern)].reduce((sum, match) => sum + Number(match[1]), 0);

/** With the pages of its program, which count as private while it is the only keeper. */
const privateKiB = (pid) => sumOf(`/proc/${pid}/smaps_rollup`, /^Private_(?:Clean|Dirty):\s+(\d+)/gm);

/** Of its main thread. */
const wakeUps = (pid) => sumOf(`/proc/${pid}/status`, /^voluntary_ctxt_switches:\s+(\d+)/gm);

module.exports = { privateKiB, wakeUps };
