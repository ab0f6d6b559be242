// An oxlint plugin: within lib/, imports point down. no-restricted-imports sees neither require() nor where a path leads.
const path = require('node:path');

const LIB = path.join(__dirname, '..', 'lib');
/** From high to low. Every other folder is a front, and so is lib/index.ts. */
const LAYERS = [
  'durable/',
  'framing/',
  'exec/',
  'job/',
  'facade/',
  'backends/',
  'output/',
  'addon/',
  'files/',
  'node-internals/',
  'support/',
];

/** The layer or front that a path within lib/ belongs to, with or without its extension. Otherwise undefined. */
function partOf(file) {
  const [first] = path.relative(LIB, file).split(path.sep);
  if (first === '..') return undefined;
  return /^(index(\.\w+)?)?$/.test(first) ? 'index.ts' : `${first}/`;
}

function partNamed(specifier, importer) {
  if (/^spawn-in-job(\/|$)/.test(specifier)) return 'the package by its name';
  return specifier.startsWith('.') ? partOf(path.resolve(path.dirname(importer), specifier)) : undefined;
}

function create(context) {
  const from = partOf(context.filename);
  const allowed = LAYERS.slice(LAYERS.indexOf(from) + 1);
  const check = (node) => {
    const specifier = node?.value ?? node?.quasis?.[0].value.cooked;
    const to = typeof specifier === 'string' ? partNamed(specifier, context.filename) : undefined;
    if (to === undefined || to === from || allowed.includes(to)) return;
    const may = allowed.join(', ') || 'nothing else';
    context.report({ node, message: `${from} may not import ${to}. It may use: ${may}.` });
  };
  const checkSource = ({ source }) => check(source);
  return {
    ImportDeclaration: checkSource,
    ImportExpression: checkSource,
    ExportAllDeclaration: checkSource,
    ExportNamedDeclaration: checkSource,
    TSImportType: checkSource,
    TSExternalModuleReference: ({ expression }) => check(expression),
    CallExpression: (call) => call.callee.name === 'require' && check(call.arguments[0]),
  };
}

module.exports = { meta: { name: 'layers' }, rules: { 'imports-point-down': { create } } };
