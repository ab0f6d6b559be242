const { meaningOf } = require('../../dist/hooks/answers/outcome');

const mean = (facts) =>
  meaningOf({ exitCode: 0, signalCode: null, stdout: '', stdoutTruncated: false, stderr: '', ...facts });
const specific = (permissionDecision, permissionDecisionReason) => ({
  hookSpecificOutput: { permissionDecision, permissionDecisionReason },
});

test.each(['', 'all good\n', '[1, 2]', 'note: {"files":3}'])('plain text %j is no error', (stdout) => {
  expect(mean({ stdout })).toEqual({ outcome: 'success' });
});

test.each([
  ['a byte order mark', '\ufeff{"decision":"block"}'],
  ['CRLF', '{\r\n  "decision": "block"\r\n}\r\n'],
  ['blank lines', '\ufeff\r\n\n \t{"decision":"block"}\n\n'],
])('JSON with %s is read', (_, stdout) => {
  expect(mean({ stdout })).toEqual({ outcome: 'success', decision: 'deny', output: { decision: 'block' } });
});

test.each([
  [{}, undefined, undefined],
  [{ decision: null, continue: true, hookSpecificOutput: null, reason: 'r' }, undefined, undefined],
  [{ decision: 'block', reason: 'r' }, 'deny', 'r'],
  [{ decision: 'deny', reason: 7 }, 'deny', undefined],
  [{ decision: 'approve' }, 'allow', undefined],
  [{ decision: 'allow' }, 'allow', undefined],
  [{ permission: 'allow' }, 'allow', undefined],
  [{ permission: 'ask', reason: 'r' }, 'ask', 'r'],
  [{ permission: 'deny', user_message: 'u' }, 'deny', 'u'],
  [specific('allow'), 'allow', undefined],
  [specific('ask', 'p'), 'ask', 'p'],
  [specific('deny', 'p'), 'deny', 'p'],
  [{ continue: false, stopReason: 's' }, 'deny', 's'],
  [{ decision: 'approve', reason: 'fine', permission: 'ask' }, 'ask', undefined],
  [{ decision: 'block', reason: 'r', ...specific('allow', 'p') }, 'deny', 'r'],
  [{ ...specific('ask', 'p'), continue: false, stopReason: 's' }, 'deny', 's'],
])('%j decides %s, for the reason %s', (output, decision, reason) => {
  expect(mean({ stdout: JSON.stringify(output) })).toEqual({ outcome: 'success', output, decision, reason });
});

test.each([
  [{ stdout: '{"decision":"allow"}', stdoutTruncated: true }, /longer than stdoutLimit/],
  [{ stdout: '{"decision":"allow"' }, /JSON/],
  [{ stdout: '{"decision":"maybe"}' }, /decision must be .*'maybe'/],
  [{ stdout: '{"decision":"constructor"}' }, /decision must be/],
  [{ stdout: '{"permission":"block"}' }, /permission must be/],
  [{ stdout: JSON.stringify(specific(1)) }, /permissionDecision must be/],
  [{ stdout: '{"continue":"false"}' }, /continue must be/],
])('%j is malformed, and decides nothing', (facts, cause) => {
  const error = expect.objectContaining({ code: 'ERR_HOOK_OUTPUT', message: expect.stringMatching(cause) });
  expect(mean(facts)).toEqual({ outcome: 'non_blocking_error', error });
});

test('exit 2 denies whatever stdout says, and always has a reason', () => {
  const facts = { exitCode: 2, stdout: '{"decision":"allow"}', stdoutTruncated: true };
  expect(mean({ ...facts, stderr: 'no' })).toEqual({ outcome: 'blocking', decision: 'deny', reason: 'no' });
  expect(mean(facts).reason).toBe('The hook exited with code 2');
});

test('any other exit is a non-blocking error, whose stdout is not read', () => {
  const error = expect.objectContaining({
    code: 'ERR_HOOK_EXIT',
    message: 'The hook exited with code 1: oops',
  });
  const meaning = mean({ exitCode: 1, stdout: '{"decision":"deny"}', stderr: 'oops' });
  expect(meaning).toEqual({ outcome: 'non_blocking_error', error });
});
