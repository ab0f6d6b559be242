// Results as Markdown.

/** Three significant digits. */
const figure = (value) =>
  Number(Number.isInteger(value) ? value : value.toPrecision(3)).toLocaleString('en-US', {
    maximumFractionDigits: 4,
  });

function markdownTable(header, rows) {
  const widths = header.map((_, column) =>
    Math.max(3, ...[header, ...rows].map((row) => row[column].length)),
  );
  const line = (cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`;
  return [header, widths.map((width) => '-'.repeat(width)), ...rows].map(line).join('\n');
}

function cell(result, unit) {
  if (result === undefined) return 'not run';
  if (unit === 'survivors') return result.survivors === 0 ? 'none' : `**${result.survivors}**`;
  return result.survivors > 0
    ? `**${result.survivors} survive**`
    : `${figure(result.p50)} / ${figure(result.p99)}`;
}

function formatTable({ title, key, unit, rows }) {
  const names = [...new Set(Object.values(rows).flatMap(Object.keys))];
  const body = Object.entries(rows).map(([label, row]) => [
    label,
    ...names.map((name) => cell(row[name], unit)),
  ]);
  return `### ${title}${unit === 'ms' ? ' (ms, p50 / p99)' : ''}\n\n${markdownTable([key, ...names], body)}`;
}

function formatTargets(targets) {
  const amount = (value, unit) => `${figure(value)} ${unit}`.trim();
  const body = targets.map(({ what, measured, bare, bound, limit, unit, met }) => [
    what,
    amount(measured, unit),
    bare === undefined ? '' : amount(bare, unit),
    bound ? `${bound} ${amount(limit, unit)}` : '',
    bound ? (met ? 'met' : '**missed**') : '',
  ]);
  return markdownTable(['measure', 'p50', 'bare', 'target', 'result'], body);
}

function formatReport({ machine, tables, targets }) {
  return [machine, '### Targets', formatTargets(targets), ...tables.map(formatTable)].join('\n\n');
}

module.exports = { formatReport, formatTargets };
