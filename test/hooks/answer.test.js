const fc = require('fast-check');
const { readAnswer } = require('../../dist/hooks/answers/read');
const { walkJson } = require('../../dist/hooks/answers/json-walk');
const { meaningOf } = require('../../dist/hooks/answers/outcome');

const SEEDED = { seed: 11, numRuns: 1000 };
const NO = { decision: 'block', reason: 'no' };
const DENIAL = JSON.stringify(NO);
const ALLOW = '{"decision":"allow"}';
const pretty = (value) => JSON.stringify(value, null, 2);
const specific = (fields) => JSON.stringify({ hookSpecificOutput: fields });
const utf16 = (text) => Buffer.from(text, 'utf16le');

function mean(stdout, more) {
  const strays = [];
  const answer = { exitCode: 0, stdout: String(stdout), stdoutTruncated: false, stderr: '', ...more };
  return { ...meaningOf(answer, (stray) => strays.push(stray)), strays };
}

test.each([
  ['after a greeting', `Welcome back\n${DENIAL}\n`],
  ['before other text', `${DENIAL} done\nbye`],
  ['pretty-printed between lines with CRLF', `hi\n${pretty(NO)}\nbye\n`.replaceAll('\n', '\r\n')],
  ['indented, after a byte order mark on a later line', `hi\n\ufeff \t${DENIAL}`],
  ['after a progress line', `50%\r\x1b[K${DENIAL}`],
  ['after another object', `{"continue":true}\n${DENIAL}`],
  ['after another object on its line', `{"continue":true} ${DENIAL}`],
  ['between two allows', `${ALLOW}\n${DENIAL}\n${ALLOW}`],
  ['after an ask', `{"decision":"ask","reason":"maybe"}\n${DENIAL}`],
  ['after a log prefix in brackets', `[INFO] checking\n[12:00] [ok\n${DENIAL}`],
  ['after a stray brace', `{\n${DENIAL}`],
  ['after a stray bracket', `[\n${DENIAL}\n`],
  ['after half an object', `{"log":\n${DENIAL}\n`],
  ['after an unclosed string', `{"log":"oops\n${DENIAL}`],
  ['before half an object', `${DENIAL}\n{"log":`],
  ['before a NUL', `${DENIAL}\0`],
  ['in colour', '\x1b[1;39m{\n  \x1b[0m\x1b[34;1m"decision"\x1b[0m:"block","reason":"no"\x1b[1;39m}\x1b[0m'],
  ['with raw colours in its reason', '{"decision":"block","reason":"\x1b[31mno\x1b(B\x1b[m\x0f"}'],
  ['after a title', `\x1b]0;me@host: ~/a {b} "c"\x07${DENIAL}`],
  ['after a title that ends with ST', `\x1b]2;x\x1b\\\x1b[?2004l${DENIAL}`],
  ['after a title that is never closed', `\x1b]0;x\n${DENIAL}\n\x07`],
  ['after half an escape', `\x1b[${DENIAL}`],
  ['whose key comes again', '{"decision":"block","reason":"no","decision":"allow"}'],
  ['whose key comes again, escaped', '{"d\\u0065cision":"bl\\u006fck","reason":"no","decision":null}'],
  [
    'whose parent comes again',
    '{"hookSpecificOutput":{"permissionDecision":"deny"},"hookSpecificOutput":{},"reason":"no"}',
  ],
  ['of a permission request', specific({ decision: { behavior: 'deny', message: 'no' } })],
  ['whose only text is systemMessage', '{"decision":"block","systemMessage":"no"}'],
  ['with a userMessage', '{"permission":"deny","userMessage":"no"}'],
  ['that ends the turn, after text', 'hi\n{"continue":false,"stopReason":"no"}'],
])('a denial %s counts', (_, stdout) => {
  expect(mean(stdout)).toMatchObject({ outcome: 'success', decision: 'deny', reason: 'no' });
});

test.each(
  [
    ['{"permissionDecision":"deny"}', /permissionDecision: 'deny' seems to deny.*misplaced/],
    ['{"decison":"block"}', /decison: 'block'.*misspelt/],
    ['{"Decision":"Block"}', /Decision: 'Block'/],
    ['{"Continue":false}', /Continue: false/],
    ['{"block":true}', /block: true/],
    ['{"allowed":false}', /allowed: false/],
    ['{"action":"block"}', /action: 'block'/],
    ['{"decision":"allow","permission_decision":"ask"}', /permission_decision: 'ask'/],
    ['{"hook_specific_output":{"permissionDecision":"deny"}}', /hook_specific_output\.permissionDecision/],
    ['{"hookSpecificOutput.permissionDecision":"deny"}', /misplaced/],
    [specific({ decision: 'block' }), /hookSpecificOutput\.decision: 'block'/],
    [specific({ decision: { behaviour: 'deny' } }), /behaviour/],
    [specific([{ permissionDecision: 'deny' }]), /hookSpecificOutput\.\[\]\.permissionDecision/],
    [specific('{"permissionDecision":"deny"}'), /hookSpecificOutput: .* seems to deny/],
    [`{"result":\n${DENIAL}\n}`, /result\.decision/],
    ['hi\n{"permissionDecision":"deny"}', /misplaced/],
    ['hi\n{"decision":"blok"}', /decision must be one of .*'blok'/],
    [`[${DENIAL}]`, /in an array/],
    [`hi\n${pretty([NO])}`, /in an array/],
    [JSON.stringify(DENIAL), /inside a string/],
    [JSON.stringify(pretty(NO)), /inside a string/],
    [utf16(DENIAL), /NUL bytes, as UTF-16/],
    [utf16(`\ufeff${pretty(NO)}\r\n`), /UTF-16/],
    [utf16(`hi\r\n${DENIAL}`).swap16(), /UTF-16/],
    [utf16(`\ufeff${ALLOW}`).swap16(), /UTF-16/],
    [`Loading... ${DENIAL}`, /not in a JSON object that starts a line/],
    [`${ALLOW}\nlate: ${DENIAL}`, /not in a JSON object that starts a line/],
    [`\x1b]0;${DENIAL}\x07${ALLOW}`, /seems to deny/],
    ["hi\n{'decision': 'block'}", /seems to deny/],
    ['hi\n{decision:block,reason:no}', /seems to deny/],
    ['hi\n{“decision”: “block”}', /seems to deny/],
    ['@{decision=block; reason=no}', /seems to deny/],
    ['Name      Value\r\n----      -----\r\ndecision  block\r\n', /`decision=block` seems to deny/],
    ['reason continue\n------ --------\nno        False\n', /`continue=False` seems to deny/],
    ['decision: block\nreason: no', /seems to deny/],
    ['hi\n{"decision":"bl', /JSON goes wrong at `"bl`/],
    ['{"continue":true}\n{"deci', /JSON goes wrong/],
    ['{"decision":"block"', /JSON ends too early/],
    ['{"decision":"block",}', /JSON goes wrong at `}`/],
    ['{"decision":"block","reason":"a\nb\x01"}', /JSON goes wrong at `"a\\x0ab\\x01"}`$/],
  ].map(([stdout, cause]) => [String(stdout), cause]),
)('%j is malformed, and the error names the cause', (stdout, cause) => {
  const error = expect.objectContaining({ code: 'ERR_HOOK_OUTPUT', message: expect.stringMatching(cause) });
  expect(mean(stdout)).toEqual({ outcome: 'non_blocking_error', error, strays: [] });
});

test.each([
  '{lint} passed',
  '{{name}} is not set',
  'checked {a,b}.js\nfunction f() {\n}\n{\n  words\n',
  'an example:\n{ "a": 1, ... }',
  'cat: x: Permission denied\npermission: denied\nno decision to block',
  'a\0b\0',
  `[${ALLOW}]`,
  specific({ permissionDecision: 'defer' }),
  '{"decision":"approve","hookSpecificOutput":{"permissionDecision":"defer"}}',
  '{"decision":"allow","decision":null}',
  '{"hookSpecificOutput.permissionDecision":"allow"}',
  '{"__proto__":{"decision":"allow"}}',
  '{"checks":[{"blocked":true,"action":"ask"}],"status":"blocked"}',
  specific({ additionalContext: `Print ${DENIAL} to deny` }),
  specific({ updatedInput: NO }),
  pretty({ tool_input: { rules: [NO] } }),
])('%j is no opinion', (stdout) => {
  const { outcome, decision } = mean(stdout);
  expect({ outcome, decision }).toEqual({ outcome: 'success', decision: undefined });
});

test.each([
  [`Welcome\nback\n${ALLOW}`, '`Welcome\\x0aback`'],
  [`${ALLOW}\n${'x'.repeat(99)}`, `\`${'x'.repeat(60)}…\``],
  [`{}\n${ALLOW}`, `\`{}\\x0a${ALLOW}\``],
  [`hi\n${specific({ updatedInput: { command: 'rm' } })}`, '`hi`'],
])('in %j neither an allow nor a rewrite counts, and the stray text is named', (stdout, stray) => {
  expect(mean(stdout)).toEqual({ outcome: 'success', strays: [stray] });
});

test('an ask counts among text, and an allow that is alone counts in colour', () => {
  expect(mean('hi\n{"permission":"ask","systemMessage":"sure?"}')).toMatchObject({
    decision: 'ask',
    reason: 'sure?',
  });
  expect(mean(`\x1b[1m${ALLOW}\x1b[0m\n`)).toEqual({
    outcome: 'success',
    decision: 'allow',
    output: { decision: 'allow' },
    strays: [],
  });
  const rules = [{ behavior: 'deny' }];
  expect(mean(specific({ decision: { behavior: 'allow', updatedPermissions: rules } })).decision).toBe(
    'allow',
  );
});

test.each([
  [`${DENIAL}\nxxx`, true, 'deny'],
  ['{"decision":"ask"}\nxxx', true, 'ask'],
  ['{"decision":"block","continue":"no"}', false, 'deny'],
  [`{"decision":"ask"}\n[${DENIAL}]`, false, 'ask'],
])('%j (cut short: %s) is malformed, and still decides %s', (stdout, stdoutTruncated, decision) => {
  expect(mean(stdout, { stdoutTruncated })).toMatchObject({ outcome: 'non_blocking_error', decision });
});

test.each([
  [DENIAL, '', 'no'],
  [`hi\n${specific({ permissionDecision: 'deny', permissionDecisionReason: 'no' })}\n{}`, '', 'no'],
  ['{"reason":"no"}', '', 'no'],
  ['{"systemMessage":"no"}', '', 'no'],
  ['{"permissionDecision":"deny","permissionDecisionReason":"no"}', '', 'no'],
  [DENIAL, 'never', 'never'],
  ['{"decision":"allow","reason":"fine"}', '', 'The hook exited with code 2'],
  ['hi\n{"decision":"allow","reason":"fine"}', '', 'The hook exited with code 2'],
])('exit 2 with %j on stdout and %j on stderr has the reason %j', (stdout, stderr, reason) => {
  expect(mean(stdout, { exitCode: 2, stderr })).toMatchObject({ decision: 'deny', reason });
});

test("a reading tells the turn's end from the action's denial, and gives the objects and the text", () => {
  expect(readAnswer('\x1b[1mhi\x1b[0m\n{"continue":false,"stopReason":"s"}\n{"a":1}\n', false)).toEqual({
    deferred: false,
    stop: { reason: 's' },
    objects: [{ continue: false, stopReason: 's' }, { a: 1 }],
    text: 'hi',
    stray: '`hi`',
  });
});

const scraps = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 14 });

test('the walk accepts exactly what JSON.parse does', () => {
  const scrap = scraps(...Array.from('{}[]:,"\\ \n\x01u0-.e1é'), '"a"', '"a":', 'true', 'null', '\\u00e9');
  const edited = fc
    .tuple(
      fc.json(),
      fc.nat(),
      fc.nat(2),
      scrap.map((text) => text.slice(0, 2)),
    )
    .map(([json, at, cut, added]) =>
      Array.from(json)
        .toSpliced(at % json.length, cut, added)
        .join(''),
    );
  const parses = (text) => {
    try {
      return JSON.parse(text) !== undefined;
    } catch {
      return false;
    }
  };
  const property = fc.property(fc.oneof(scrap, edited), (given) => {
    const text = given.trim();
    const { end, whole } = walkJson(text, 0, () => {});
    expect(whole && end === text.length).toBe(parses(text));
  });
  fc.assert(property, SEEDED);
});

test('whatever surrounds a denial, it denies or is malformed; whatever surrounds an allow, it does not allow', () => {
  const noise = scraps(...Array.from('{}[]:,"\\ \n\r\0\x1b\x07x'), '\x1b]0;', '\x1b[', '"a":', ALLOW);
  const property = fc.property(noise, noise, (before, behind) => {
    const { decision, error } = mean(`${before}\n${DENIAL}\n${behind}`);
    expect(decision ?? error?.code).toMatch(/^(deny|ERR_HOOK_OUTPUT)$/);
    expect(mean(`${before}\n${ALLOW}\nx ${behind}`).decision).toBeUndefined();
  });
  fc.assert(property, SEEDED);
});

// Reading any of these again from each line, bracket or escape would outlast the suite.
test.each(
  [
    ['{\n'],
    ['[\n'],
    ['{"a":\n'],
    ['[\n{}\n,'],
    ['{"a":"\n'],
    ['\\"', '{"a":"'],
    ['\\"', '{"a":"', '"}'],
    [' ', '{', 'x'],
    [' ', 'decision'],
    ['{'],
    ['\x1b]'],
    ['\x1b['],
    ['0', '\x1b['],
    ['word:'],
    ['a ', '', '\n--\nb'],
    ['-\n'],
    ['{"decision":"block"},', `{"tool":${'['.repeat(100_000)}`, `0${']'.repeat(100_000)}}`],
    ['"a":1,', `{"${'k'.repeat(250_000)}":{`, '"a":1}}'],
  ].map(([unit, start = '', end = '']) => [unit, start, end]),
)('half a MiB of %j is read, and a denial behind it found (%#)', (unit, start, end) => {
  const flood = start + unit.repeat(2 ** 19 / unit.length) + end;
  expect(mean(flood).decision).toBeUndefined();
  expect(mean(`${flood}\n${DENIAL}`).decision).toBe('deny');
});
