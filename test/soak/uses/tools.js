const assert = require('node:assert');
const path = require('node:path');
const { compiled } = require('../../support/compile');

const ERRAND = compiled(path.join(__dirname, '..', 'errand.c'));
const LINE_BYTES = 10;
/** The largest is more than any pipe holds. */
const SIZES = [0, 1, 1, 50, 50, 500, 7000, 30_000];
const ALL_LINES = Array.from(
  { length: SIZES.at(-1) },
  (_, line) => `${String(line).padStart(6, '0')} é\n`,
).join('');

/** What `errand print COUNT` prints. */
const lines = (count) => ALL_LINES.slice(0, count * (LINE_BYTES - 1));
const steps = (...words) => words.map(String);

/** Tells where they part, since a diff of such texts would be longer than the log. */
function sameText(actual, expected) {
  if (actual === expected) return;
  let at = 0;
  while (actual[at] === expected[at]) at++;
  const found = JSON.stringify(actual.slice(at, at + 40));
  assert.fail(`${actual.length} characters came for ${expected.length}, with ${found} at ${at}`);
}

/** The end is proven, and `object` has these fields. */
function provenWith(object, fields) {
  const expected = { cleanup: 'proven', survivors: [], ...fields };
  assert.deepStrictEqual(
    Object.fromEntries(Object.keys(expected).map((key) => [key, object[key]])),
    expected,
  );
}

module.exports = { ERRAND, LINE_BYTES, SIZES, lines, provenWith, sameText, steps };
