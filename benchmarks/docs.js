// Writes results into the pages that show them. Users get the figures, and RESULTS.md gets the targets.
const fs = require('node:fs');
const path = require('node:path');
const { drawChart } = require('./chart');
const { figure, formatTable, formatTargets, markdownTable } = require('./report');

const ROOT = path.join(__dirname, '..');

/** The columns that are this package with its usual mechanism, and those that somebody could use in its place. */
const OWN = ['spawn-in-job', 'durable'];
const PEERS =
  /^(child_process(\.exec)?|execFile|execa|tinyexec|nano-spawn|tree-kill|node-pty|pm2|peer|node -e 0)$/;
/** Ratios move by about this much between runs. */
const NOISE = 1.05;

/** For the README: a label, and the start of a table's title, its row and its peer. */
const HEADLINES = [
  ['Run a short command', 'execInJob, until', 'a trivial command', 'execFile'],
  ['Spawn from a host with 500 MB', 'Spawn to closed', '500 MB of Buffers', 'child_process'],
  ['Kill a tree of 100 processes', 'kill() to gone, in one group', '100', 'execa'],
  ['The same, each in a session of its own', 'kill() to gone, each in', '100', 'tree-kill'],
  ['Kill a single process', 'kill() to gone, in one group', '1', 'child_process'],
  ["A process's first command, with loading", 'A new process', 'execInJob', 'execFile'],
];

const ownOf = (row) => row?.[OWN.find((name) => name in row)];
const ms = ({ p50 }) => `${figure(p50)} ms`;

function comparison(label, row, peer) {
  const own = ownOf(row);
  return [label, ms(own), `${peer}: ${ms(row[peer])}`, `${figure(own.p50 / row[peer].p50)} ×`];
}

const comparisons = (rows) => markdownTable(['measure', 'spawn-in-job', 'against', 'ratio'], rows);

/** Every row in which a peer that left no survivor was faster, against the fastest such peer. */
function slower(tables) {
  return tables.flatMap(({ title, unit, rows }) =>
    Object.entries(unit === 'ms' ? rows : {}).flatMap(([label, row]) => {
      const [peer] = Object.keys(row)
        .filter((name) => PEERS.test(name) && row[name].survivors === 0)
        .sort((a, b) => row[a].p50 - row[b].p50);
      const isSlower = peer && ownOf(row)?.p50 > NOISE * row[peer].p50;
      return isSlower ? [comparison(`${title}: ${label}`, row, peer)] : [];
    }),
  );
}

function headlines(tables) {
  return HEADLINES.flatMap(([label, start, key, peer]) => {
    const row = tables.find(({ title }) => title.startsWith(start))?.rows[key];
    if (row?.[peer]) return [comparison(label, row, peer)];
    console.error(`The README gets no row for '${label}', which has no result.`);
    return [];
  });
}

function replaceResults(file, parts) {
  const between = /(?<=<!-- results -->\n)[^]*(?=<!-- end of results -->)/;
  const page = path.join(ROOT, file);
  const text = fs.readFileSync(page, 'utf8');
  if (!between.test(text)) throw new Error(`${file} has no place for results`);
  fs.writeFileSync(
    page,
    text.replace(between, () => `\n${parts.join('\n\n')}\n\n`),
  );
}

function writeDocs({ machine, tables, targets }) {
  const costs = targets.filter(({ unit }) => unit !== '×');
  replaceResults('docs/benchmarks.md', [
    machine,
    '## Where it is slower',
    'Each row names the fastest peer that left no process running.',
    comparisons(slower(tables)),
    '## Beside each peer',
    ...tables.map((table) => formatTable(table, { medians: true })),
    '## Memory, wake-ups and other costs',
    markdownTable(
      ['measure', 'result'],
      costs.map(({ what, measured, unit }) => [what, `${figure(measured)} ${unit}`.trim()]),
    ),
  ]);
  replaceResults('README.md', [comparisons(headlines(tables))]);

  const kills = tables.filter(({ title }) => title.startsWith('kill() to gone'));
  if (kills.length > 0) fs.writeFileSync(path.join(__dirname, 'kill.svg'), drawChart(kills));
  const page = [
    '# Targets',
    'Written by `npm run bench -- --docs`. [The manual](../docs/benchmarks.md) has the times behind these ratios, and the method.',
    machine,
    formatTargets(targets),
    '![kill()](kill.svg)',
  ];
  fs.writeFileSync(path.join(__dirname, 'RESULTS.md'), `${page.join('\n\n')}\n`);
}

module.exports = { writeDocs };
