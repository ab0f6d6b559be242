const WINDOWS = process.platform === 'win32';
const LINUX = process.platform === 'linux';

/** Every mechanism of this system, best first. */
const MECHANISMS = WINDOWS
  ? ['job-object', 'taskkill']
  : [...(LINUX ? ['subreaper'] : []), 'watched-group', 'process-group'];

/** Longer than any test may take: a test that passes with this grace has not spent it. */
const HUGE_MS = 600_000;

const testIf = (condition) => (condition ? test : test.skip);
const describeIf = (condition) => (condition ? describe : describe.skip);

module.exports = { HUGE_MS, LINUX, MECHANISMS, WINDOWS, describeIf, testIf };
