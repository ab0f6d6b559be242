const WINDOWS = process.platform === 'win32';
const LINUX = process.platform === 'linux';
const MACOS = process.platform === 'darwin';
/** Under the shim for macOS, tests still look at processes through Linux. */
const HAS_PROC = LINUX || process.env.XNU_SHIM !== undefined;

/** Whether the system shows a process's stdin, by which a helper is known. */
const SEES_HELPERS = LINUX || MACOS;

/** In a shell line, runs the words after it in a new session. macOS has no such program. */
const SETSID = LINUX ? 'setsid' : `perl -MPOSIX -e 'setsid; exec @ARGV'`;

/** Every mechanism of this system, the usual one first and the last resort last. */
const MECHANISMS = WINDOWS
  ? ['job-object', 'taskkill']
  : [...(LINUX ? ['subreaper'] : []), 'watched-group', ...(MACOS ? ['responsibility'] : []), 'process-group'];

/** Longer than any test may take: a test that passes with this grace has not spent it. */
const HUGE_MS = 600_000;

const testIf = (condition) => (condition ? test : test.skip);
const describeIf = (condition) => (condition ? describe : describe.skip);

module.exports = {
  HAS_PROC,
  HUGE_MS,
  LINUX,
  MACOS,
  MECHANISMS,
  SEES_HELPERS,
  SETSID,
  WINDOWS,
  describeIf,
  testIf,
};
