// Draws time against tree size, on logarithmic axes, with one panel for each table.

const PANEL = { width: 430, height: 330, left: 56, right: 14, top: 36, bottom: 44 };
const COLOURS = {
  floor: '#777777',
  'spawn-in-job': '#0072b2',
  'process-group': '#56b4e9',
  execa: '#009e73',
  'tree-kill': '#e69f00',
  child_process: '#cc79a7',
};
const SIZES = [1, 10, 100, 1000, 10000];
const TIMES = [0.1, 1, 10, 100, 1000, 10000];

const scale = (ticks, from, to) => (value) =>
  Math.round(from + (Math.log(value / ticks[0]) / Math.log(ticks.at(-1) / ticks[0])) * (to - from));
const x = scale(SIZES, PANEL.left, PANEL.width - PANEL.right - 10);
const y = scale(TIMES, PANEL.height - PANEL.bottom, PANEL.top);
const text = (left, top, anchor, content, extra = '') =>
  `<text x="${left}" y="${top}" text-anchor="${anchor}"${extra}>${content}</text>`;

/** A tool's line stops where it starts to leave survivors. */
function series(rows, name) {
  const points = Object.entries(rows)
    .filter(([, row]) => row[name]?.survivors === 0)
    .map(([size, row]) => [x(Number(size)), y(row[name].p50)]);
  const style = name === 'floor' ? ' stroke-dasharray="5 4"' : '';
  return [
    `<polyline points="${points.join(' ')}" fill="none" stroke="${COLOURS[name]}" stroke-width="2"${style}/>`,
    ...points.map(([cx, cy]) => `<circle cx="${cx}" cy="${cy}" r="3" fill="${COLOURS[name]}"/>`),
  ];
}

function panel({ title, rows }, index, names) {
  return [
    `<g transform="translate(${index * PANEL.width})">`,
    text(PANEL.left, 20, 'start', title, ' font-weight="bold"'),
    ...TIMES.map((ms) => `<path d="M${PANEL.left} ${y(ms)}H${x(SIZES.at(-1))}" stroke="#e4e4e4"/>`),
    ...TIMES.map((ms) => text(PANEL.left - 6, y(ms) + 4, 'end', ms < 1000 ? `${ms} ms` : `${ms / 1000} s`)),
    ...SIZES.map((size) => text(x(size), PANEL.height - 26, 'middle', size.toLocaleString('en-US'))),
    text(x(100), PANEL.height - 10, 'middle', 'processes'),
    ...names.toReversed().flatMap((name) => series(rows, name)),
    '</g>',
  ];
}

function drawChart(tables) {
  const names = Object.keys(COLOURS).filter((name) => name in tables[0].rows[1]);
  const [width, height] = [tables.length * PANEL.width, PANEL.height + 48];
  const legend = names.flatMap((name, index) => [
    `<circle cx="${PANEL.left + index * 125}" cy="${PANEL.height + 10}" r="5" fill="${COLOURS[name]}"/>`,
    text(PANEL.left + 10 + index * 125, PANEL.height + 14, 'start', name),
  ]);
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" font-family="sans-serif" font-size="12">`,
    `<rect width="${width}" height="${height}" fill="white"/>`,
    ...tables.flatMap((table, index) => panel(table, index, names)),
    ...legend,
    text(
      PANEL.left - 5,
      PANEL.height + 36,
      'start',
      'Medians. A tool has no point where it left survivors or was not run.',
    ),
    '</svg>\n',
  ].join('\n');
}

module.exports = { drawChart };
