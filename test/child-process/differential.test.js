// Each scenario runs on `node:child_process` and on ours, and must see the same. One host runs them all.
const { SECTIONS } = require('./scenarios');
const { MECHANISMS, FLAG, OBSERVING_MS, observe } = require('./support');

const NAMES = Object.entries(SECTIONS)
  .flatMap(
    ([section, scenarios]) => Object.keys(scenarios).map((name) => `${section}: ${name}`),
    // The shim's libuv is Linux's, which passes on descriptors that it closes on macOS.
  )
  .filter((name) => !(process.env.XNU_SHIM && name.includes('what the host has inherited')));

let expected;
beforeAll(async () => {
  expected = await observe({});
}, OBSERVING_MS);

describe.each([
  ['spawn-in-job/child_process', { module: 'spawn-in-job/child_process' }],
  ...MECHANISMS.map((mechanism) => [`the flag, with ${mechanism}`, { flags: FLAG, mechanism }]),
])('%s', (_, host) => {
  let seen;
  beforeAll(async () => {
    seen = await observe(host);
  }, OBSERVING_MS);

  test.each(NAMES)('%s', (name) => {
    expect(expected[name]).toBeDefined();
    expect(seen[name]).toEqual(expected[name]);
  });
});
