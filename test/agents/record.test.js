// Run by run.sh. The real agents answer the cases of test/hook-files/cases, and must do what the record says.
// With RECORD=1 their answers become the record.
const fs = require('node:fs');
const { FORMATS, runsOf } = require('../hook-files/cases');
const { scratchFolder } = require('../support/scratch');
const { observe } = require('./agents');

jest.setTimeout(900_000);

const fileOf = (format) => require.resolve(`../hook-files/recorded/${format}.json`);
const seen = {};
const AT_ONCE = { claude: 2, codex: 4 };

// The agents spend much of their time waiting, so they work side by side.
beforeAll(() =>
  Promise.all(
    FORMATS.map(async (format) => {
      const runs = Object.entries(runsOf(format));
      seen[format] = Object.fromEntries(runs.map(([name]) => [name, undefined]));
      const queue = runs.values();
      const work = async () => {
        for (const [name, run] of queue) {
          seen[format][name] = await observe(format, run, scratchFolder()).catch(({ message }) => message);
        }
      };
      await Promise.all(Array.from({ length: AT_ONCE[format] ?? 1 }, work));
      if (process.env.RECORD) fs.writeFileSync(fileOf(format), `${JSON.stringify(seen[format], null, 2)}\n`);
    }),
  ),
);

describe.each(FORMATS)('%s', (format) => {
  test.each(Object.keys(runsOf(format)))('%s is as recorded', (name) => {
    expect(seen[format][name]).toEqual(JSON.parse(fs.readFileSync(fileOf(format), 'utf8'))[name]);
  });
});
