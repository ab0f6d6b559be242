// npm run bench [-- --quick] [--json FILE] [--docs] [SUITE...]
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { parseArgs } = require('node:util');
const { loadBinaries } = require('../dist/addon/load');
const { drawChart } = require('./chart');
const { progress } = require('./measure');
const { formatReport, formatTargets } = require('./report');

const ROOT = path.join(__dirname, '..');
const SUITES = Object.assign(
  {},
  ...[
    'spawning',
    'starting',
    'shipping',
    'exec',
    'shell',
    'pty',
    'register',
    'keeper',
    'limits',
    'hooks',
    'dispatch',
    'acp',
    'ending',
  ].map((name) => require(`./suites/${name}`)),
);

function describeMachine() {
  const cpus = os.cpus();
  const keeper = path.relative(ROOT, loadBinaries().keeperPath);
  return `${cpus.length} × ${cpus[0].model}, Linux ${os.release().split('-')[0]}, Node ${process.versions.node}, \`${keeper}\`.`;
}

/** The manual gets the targets. The full tables stay here, outside the package. */
function writeDocs(results) {
  const page = path.join(ROOT, 'docs', 'benchmarks.md');
  const between = /(?<=<!-- results -->\n)[^]*(?=<!-- end of results -->)/;
  const table = `\n${results.machine}\n\n${formatTargets(results.targets)}\n\n`;
  fs.writeFileSync(
    page,
    fs.readFileSync(page, 'utf8').replace(between, () => table),
  );
  const kills = results.tables.filter(({ title }) => title.startsWith('kill() to gone'));
  fs.writeFileSync(path.join(__dirname, 'kill.svg'), drawChart(kills));
  const heading =
    '# Results\n\nWritten by `npm run bench -- --docs`. [The method](../docs/benchmarks.md).\n\n![kill()](kill.svg)';
  fs.writeFileSync(path.join(__dirname, 'RESULTS.md'), `${heading}\n\n${formatReport(results)}\n`);
}

async function main() {
  const options = {
    quick: { type: 'boolean' },
    docs: { type: 'boolean' },
    json: { type: 'string', default: path.join(ROOT, '.cache', 'benchmarks.json') },
  };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const unknown = positionals.find((name) => !(name in SUITES));
  if (unknown)
    throw new Error(`There is no suite '${unknown}'. There are: ${Object.keys(SUITES).join(', ')}`);
  if (values.docs && positionals.length > 0) throw new Error('--docs needs every suite');
  if (process.platform !== 'linux') throw new Error('These benchmarks need Linux');

  const settings = { scale: (rounds) => (values.quick ? Math.ceil(rounds / 5) : rounds) };
  const results = {
    machine: describeMachine() + (values.quick ? ' With `--quick`: a fifth of the samples.' : ''),
    tables: [],
    targets: [],
  };
  for (const name of positionals.length > 0 ? positionals : Object.keys(SUITES)) {
    const { tables, targets } = await SUITES[name](settings);
    results.tables.push(...tables);
    results.targets.push(...targets);
  }
  progress('');
  console.log(formatReport(results));
  fs.mkdirSync(path.dirname(values.json), { recursive: true });
  fs.writeFileSync(values.json, `${JSON.stringify(results, null, 2)}\n`);
  console.log(`\nAs JSON: ${path.relative('.', values.json)}`);
  if (values.docs) writeDocs(results);
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
