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

function cell(result, unit, medians) {
  if (result === undefined) return '';
  if (unit === 'survivors') return result.survivors === 0 ? 'none' : `**${result.survivors}**`;
  if (result.survivors > 0) return `**${result.survivors} survive**`;
  return medians ? figure(result.p50) : `${figure(result.p50)} / ${figure(result.p99)}`;
}

function formatTable({ title, key, unit, rows }, { medians = false } = {}) {
  const names = [...new Set(Object.values(rows).flatMap(Object.keys))];
  const body = Object.entries(rows).map(([label, row]) => [
    label,
    ...names.map((name) => cell(row[name], unit, medians)),
  ]);
  const legend = unit === 'survivors' ? '' : ` (${unit}${medians ? '' : ', p50 / p99'})`;
  return `### ${title}${legend}\n\n${markdownTable([key, ...names], body)}`;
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
  return [machine, '### Targets', formatTargets(targets), ...tables.map((table) => formatTable(table))].join(
    '\n\n',
  );
}

module.exports = { figure, formatReport, formatTable, formatTargets, markdownTable };
