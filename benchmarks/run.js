// npm run bench [-- --quick | --share 0.5] [--json FILE] [--docs] [SUITE...]
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { parseArgs } = require('node:util');
const { loadBinaries } = require('../dist/addon/load');
const { writeDocs } = require('./docs');
const { progress } = require('./measure');
const { formatReport } = require('./report');

const ROOT = path.join(__dirname, '..');
const SUITES = Object.assign(
  {},
  ...[
    'spawning',
    'starting',
    'shipping',
    'exec',
    'shell',
    'durable',
    'pty',
    'output',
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

/** The results of the suites in `names`, as one. */
function joined(machine, bySuite, names) {
  const all = (key) => names.flatMap((name) => bySuite[name]?.[key] ?? []);
  return { machine, tables: all('tables'), targets: all('targets') };
}

async function main() {
  const options = {
    quick: { type: 'boolean' },
    share: { type: 'string' },
    docs: { type: 'boolean' },
    json: { type: 'string', default: path.join(ROOT, '.cache', 'benchmarks.json') },
  };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const unknown = positionals.find((name) => !(name in SUITES));
  if (unknown)
    throw new Error(`There is no suite '${unknown}'. There are: ${Object.keys(SUITES).join(', ')}`);
  if (process.platform !== 'linux') throw new Error('These benchmarks need Linux');
  const share = Number(values.share ?? (values.quick ? 0.2 : 1));
  if (!(share > 0)) throw new Error('--share needs a number above 0, such as 0.5');

  const settings = { scale: (rounds) => Math.ceil(rounds * share) };
  const machine = describeMachine() + (share === 1 ? '' : ` With \`--share ${share}\` of the samples.`);
  const names = positionals.length > 0 ? positionals : Object.keys(SUITES);
  // Named suites replace their own part of an earlier run with the same set-up.
  const earlier =
    positionals.length > 0 && fs.existsSync(values.json) && JSON.parse(fs.readFileSync(values.json, 'utf8'));
  const suites = (earlier?.machine === machine && earlier.suites) || {};
  fs.mkdirSync(path.dirname(values.json), { recursive: true });
  for (const name of names) {
    const start = performance.now();
    delete suites[name];
    try {
      suites[name] = { ...(await SUITES[name](settings)), seconds: (performance.now() - start) / 1000 };
    } catch (error) {
      console.error(`\nThe suite '${name}' failed:`, error);
    }
    fs.writeFileSync(values.json, `${JSON.stringify({ machine, suites }, null, 2)}\n`);
  }
  progress('');
  console.log(formatReport(joined(machine, suites, names)));
  console.log(`\nAs JSON: ${path.relative('.', values.json)}`);

  const missing = (values.docs ? Object.keys(SUITES) : names).filter((name) => !(name in suites));
  if (missing.length > 0)
    throw new Error(`There is no result for: ${missing.join(' ')}. Run again with those names`);
  if (values.docs) writeDocs(joined(machine, suites, Object.keys(SUITES)));
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
