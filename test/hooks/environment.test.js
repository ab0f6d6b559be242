const path = require('node:path');
const fc = require('fast-check');
const hooks = require('spawn-in-job/hooks');

const { buildEnvironment, environmentPolicy, warpEnvironment, workingDirectoryFor } = hooks;
const identity = { projectDir: '/p', version: '9', runId: 'r', userEmail: 'u@example.com', remote: true };
const PROTOCOL = { WARP_HOOK_PROTOCOL_VERSION: '1' };
const PROTECTED = `WARP_PROJECT_DIR WARP_VERSION WARP_HOOK_PROTOCOL_VERSION WARP_RUN_ID WARP_USER_EMAIL
  WARP_CODE_REMOTE CURSOR_PROJECT_DIR CURSOR_VERSION CURSOR_USER_EMAIL CURSOR_CODE_REMOTE CURSOR_TRANSCRIPT_PATH
  CLAUDE_PROJECT_DIR`.split(/\s+/);
const TERMINAL_STATE =
  `WARP_IS_LOCAL_SHELL_SESSION WARP_HONOR_PS1 WARP_USE_SSH_WRAPPER WARP_SSH_REUSE_CONTROL_MASTER
  WARP_SHELL_DEBUG_MODE WARP_PROMPT_NODE_VERSION_ENABLED WARP_PATH_APPEND WARP_INITIAL_WORKING_DIR
  WARP_INITIAL_HISTFILESIZE WARP_INITIAL_HISTSIZE WARP_TERMINAL_SESSION_UUID WARP_FOCUS_URL WARP_CLIENT_VERSION
  WARP_CLI_AGENT_PROTOCOL_VERSION SSH_SOCKET_DIR`.split(/\s+/);

const build = (input) => buildEnvironment(warpEnvironment, { env: {}, ignoreCase: false, ...input });
const setAll = (names) => Object.fromEntries(names.map((name) => [name, 'x']));

test.each([
  'WARP_API_KEY',
  'WARP_WORKLOAD_TOKEN',
  'WARP_CLOUD_AGENT_OTLP_TOKEN',
  'WARP_CLOUD_AGENT_OTLP_TOKEN_EXPIRES_AT',
  'WARP_METADATA_ANY_SECRET',
])('the credential %s is not inherited', (name) => {
  expect(build({ env: { [name]: 'secret' } })).toEqual(PROTOCOL);
});

test("the terminal's state is not inherited, and everything else is", () => {
  const kept = setAll(['OZ_RUN_ID', 'WARP_SERVER_ROOT_URL', 'NSC_TOKEN_FILE', 'OPENAI_API_KEY', '__proto__']);
  expect(build({ env: { ...setAll(TERMINAL_STATE), ...kept } })).toEqual({ ...kept, ...PROTOCOL });
});

test('protected names are neither inherited nor set by the session or the hook', () => {
  const warn = jest.fn();
  const all = setAll(PROTECTED);
  expect(build({ env: all, sessionEnv: all, hookEnv: all, warn })).toEqual(PROTOCOL);
  expect(warn).toHaveBeenCalledTimes(2 * PROTECTED.length);
  expect(warn).toHaveBeenCalledWith('Dropped "WARP_RUN_ID" from sessionEnv: its name is protected');
});

test('the identity is written, and its aliases follow the format', () => {
  const own = {
    ...PROTOCOL,
    WARP_PROJECT_DIR: '/p',
    WARP_VERSION: '9',
    WARP_RUN_ID: 'r',
    WARP_USER_EMAIL: 'u@example.com',
    WARP_CODE_REMOTE: 'true',
  };
  expect(build({ identity, format: 'constructor' })).toEqual(own);
  expect(build({ identity, format: 'cursor' })).toEqual({
    ...own,
    CURSOR_PROJECT_DIR: '/p',
    CURSOR_VERSION: '9',
    CURSOR_USER_EMAIL: 'u@example.com',
    CURSOR_CODE_REMOTE: 'true',
    CLAUDE_PROJECT_DIR: '/p',
  });
});

test('the optional parts of an identity appear only when known', () => {
  const names = Object.keys(
    build({ identity: { projectDir: '/p', version: '9', remote: false }, format: 'cursor' }),
  );
  expect(names.filter((name) => !/_(PROJECT_DIR|VERSION)$/.test(name))).toEqual([]);
});

test('every name that the preset sets is protected', () => {
  expect(warpEnvironment.protect.toSorted()).toEqual(PROTECTED.toSorted());
  expect(PROTECTED).toEqual(expect.arrayContaining(Object.keys(build({ identity, format: 'cursor' }))));
});

test("HOME and PATH come from the hook, else the session, else the runner, else the host's environment", () => {
  const from = (who) => ({ HOME: who, PATH: who });
  const input = { env: from('host') };
  expect(build(input)).toMatchObject(from('host'));
  expect(build(Object.assign(input, { home: 'runner', loginPath: 'runner' }))).toMatchObject(from('runner'));
  expect(build(Object.assign(input, { sessionEnv: from('session') }))).toMatchObject(from('session'));
  expect(build(Object.assign(input, { hookEnv: from('hook') }))).toMatchObject(from('hook'));
});

test('unusable variables are dropped with a warning that shows no value', () => {
  const warnings = [];
  const sessionEnv = { '': 'secret', 'A=secret': 'b', 'B\0': 'secret', C: 'secret\0', D: {}, PORT: 80 };
  expect(build({ sessionEnv, warn: (line) => warnings.push(line) })).toEqual({ PORT: '80', ...PROTOCOL });
  expect(warnings).toHaveLength(5);
  expect(warnings.join()).not.toContain('secret');
});

test('where case is ignored, each name appears once and another spelling evades nothing', () => {
  const env = { Path: 'old', warp_api_key: 'x', Warp_Metadata_A: 'x', warp_run_id: 'x' };
  const input = { env, loginPath: 'new', sessionEnv: { Warp_Version: 'x' } };
  expect(build({ ...input, ignoreCase: true })).toEqual({ PATH: 'new', ...PROTOCOL });
  expect(build(input)).toMatchObject({ ...env, PATH: 'new' });
});

test('the two layers, applied in order, are the whole policy', () => {
  const name = fc.constantFrom(...PROTECTED, 'WARP_API_KEY', 'HOME', 'PATH', 'A', 'B=');
  const variables = fc.dictionary(name, fc.string());
  const maybe = (value) => fc.constantFrom(undefined, value);
  const layers = { env: variables, sessionEnv: variables, hookEnv: variables };
  const inputs = fc.record({
    ...layers,
    home: maybe('/h'),
    identity: maybe(identity),
    format: maybe('cursor'),
  });
  const property = fc.property(inputs, (input) => {
    const host = hooks.hostEnvironment(warpEnvironment, input);
    expect(build(input)).toEqual({ ...host, ...hooks.invocationEnvironment(warpEnvironment, input) });
  });
  fc.assert(property, { seed: 5 });
});

test('a product makes its policy from a prefix', () => {
  const policy = environmentPolicy('ACME', { scrub: ['ACME_TOKEN'] });
  const input = { env: { ACME_TOKEN: 'x', ACME_RUN_ID: 'x' }, identity: { projectDir: '/p', version: '9' } };
  expect(buildEnvironment(policy, input)).toEqual({ ACME_PROJECT_DIR: '/p', ACME_VERSION: '9' });
  expect(() => environmentPolicy('a b')).toThrow(/prefix must be/);
});

describe('workingDirectoryFor', () => {
  const at = (place) => place && path.resolve(place);

  test.each([
    ['project', '/repo/.cursor/hooks.json', '/root', '/root'],
    ['project', '/repo/.cursor/hooks.json', undefined, '/repo'],
    ['project', '/repo/hooks.json', undefined, '/repo'],
    ['explicit', '/repo/ci/hooks.json', '/repo', '/repo'],
    ['explicit', '/repo/ci/hooks.json', undefined, '/repo/ci'],
    ['user', '/me/.cursor/hooks.json', '/repo', '/me/.cursor'],
    ['named', undefined, '/repo', '/repo'],
    ['named', undefined, undefined, undefined],
  ])('a %s source %s with the root %s runs in %s', (kind, file, root, expected) => {
    expect(workingDirectoryFor({ kind, file: at(file) }, at(root))).toBe(at(expected));
  });

  test("a relative path, which would depend on the host's directory, is refused", () => {
    expect(() => workingDirectoryFor({ kind: 'project', file: 'hooks.json' })).toThrow(/source.file must be/);
  });
});
