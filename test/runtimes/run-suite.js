// Runs one of the project's test files in Bun or Deno, where Jest does not run: run-suite.js NODE FILE [PATTERN].
// It has as much of Jest's API as those files use, and prints each test's outcome as a line of JSON.
const { expect } = require('expect');
const { bind } = require('jest-each');
const { fn, spyOn } = require('jest-mock');

const [node, file, pattern = ''] = process.argv.slice(2);
const TIMEOUT_MS = 30_000;

// The tests' fixtures are Node programs. It is the host that is to differ.
process.execPath = node;

const tests = [];
const newScope = (parent, name) => ({
  parent,
  name,
  beforeAll: [],
  afterAll: [],
  beforeEach: [],
  afterEach: [],
});
const top = newScope();
let current = top;
const chainOf = (scope) => (scope ? [...chainOf(scope.parent), scope] : []);

function withVariants(declare) {
  const skip = Object.assign(() => {}, { each: () => () => {} });
  const each = bind(declare, false);
  return Object.assign(declare, { skip, each, concurrent: declare });
}

Object.assign(globalThis, {
  expect,
  jest: { fn, spyOn },
  test: withVariants((name, body) => void tests.push({ name, body, scopes: chainOf(current) })),
  describe: withVariants((name, body) => {
    current = newScope(current, name);
    body();
    current = current.parent;
  }),
});
for (const hook of ['beforeAll', 'afterAll', 'beforeEach', 'afterEach']) {
  globalThis[hook] = (body) => current[hook].push(body);
}

let failCurrent;
process.on('uncaughtException', (error) => failCurrent(error));
process.on('unhandledRejection', (error) => failCurrent(error));

/** Resolves with what went wrong, if anything. */
function attempt(bodies) {
  return new Promise((resolve) => {
    const timer = setTimeout(() => failCurrent('timed out'), TIMEOUT_MS);
    const finish = (failure) => (clearTimeout(timer), resolve(failure));
    failCurrent = (error) => finish(`${error?.stack ?? error}`);
    (async () => {
      for (const body of bodies) await body();
    })().then(() => finish(), failCurrent);
  });
}

async function main() {
  require(file);
  const entered = new Set();
  for (const { name: own, body, scopes } of tests) {
    const name = [...scopes.slice(1).map((scope) => scope.name), own].join(' ');
    if (!new RegExp(pattern).test(name)) continue;
    const first = scopes.filter((scope) => !entered.has(scope) && entered.add(scope));
    const before = [
      ...first.flatMap((scope) => scope.beforeAll),
      ...scopes.flatMap((scope) => scope.beforeEach),
    ];
    const began = Date.now();
    const failure = await attempt([...before, body]);
    const afterwards = await attempt(scopes.toReversed().flatMap((scope) => scope.afterEach));
    console.log(
      `outcome ${JSON.stringify({ name, ms: Date.now() - began, failure: failure ?? afterwards })}`,
    );
  }
  for (const scope of [...entered].reverse()) for (const body of scope.afterAll) await body();
}

main().then(
  () => process.stdout.write('finished\n', () => process.exit(0)),
  (error) => {
    console.error(error);
    process.exit(1);
  },
);
