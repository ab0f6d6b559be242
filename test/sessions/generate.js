// Sessions whose lines set, change and remove parts of the state at random, and then show all of it.
const fc = require('fast-check');

const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;
const PIECES = [...Array.from('a é😀\n\t\'"\\$`=(!#*;}'), '\nexport B=', ' () \n{ \n', "$'", '\\\n'];
const value = fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 6 }).map(quote);
const variable = fc.constantFrom('A', 'B', 'c_1', 'FIRST');
const fn = fc.constantFrom('f', '_g');
const alias = fc.constantFrom('p', 'q');
const from = (parts, make) => fc.tuple(...parts).map((values) => make(...values));

const EVERYWHERE = [
  from([variable, value], (name, text) => `${name}=${text}`),
  from([variable, value], (name, text) => `export ${name}=${text}`),
  from([variable, variable], (name, other) => `${name}="$${name}:$${other}"`),
  from(
    [variable, fc.integer({ min: 128, max: 255 })],
    (name, byte) => `${name}=$(printf 'x\\${byte.toString(8)}')`,
  ),
  from(
    [fc.constantFrom('export', 'unset'), variable],
    (verb, name) => `${name}=\${${name}-}; ${verb} ${name}`,
  ),
  from([variable, value], (name, text) => `(${name}=${text}; cd /)`),
  from([alias, value], (name, text) => `alias ${name}=${quote(`printf %s ${text}`)}`),
  from([alias], (name) => `unalias ${name} 2>/dev/null || :`),
  fc.constantFrom(
    'cd ~/app/src',
    'cd ~/app/docs',
    'cd ~',
    'cd ~/app; cd - >/dev/null',
    'umask 027',
    'umask 002',
  ),
  fc.constantFrom('set -a', 'set +a', 'set -f', 'set +f', 'false', '(exit 7)', 'IFS=x', 'unset IFS'),
];
const WITH_FUNCTIONS = [
  from([fn, value], (name, text) => `${name}() { printf %s ${text} "$A"; }`),
  from([fn, variable, value], (name, target, text) => `${name}() { local B=1; ${target}=${text}; }`),
  from([fn], (name) => `unset -f ${name} 2>/dev/null || :`),
  from([value, value], (one, two) => `list=(${one} ${two})`),
  from([value], (text) => `list+=(${text})`),
  fc.constant('unset list'),
];

const dump = (command) => `{ ${command}; } 2>/dev/null | od -An -tx1`;
const SHOW = [
  'echo $? "$OLDPWD" ~/app/*.md; umask',
  dump('printf "%s|" "${A-none}" "${B-none}" "${c_1-none}" "${FIRST-none}"; printenv A B c_1 FIRST'),
  dump('p; q'),
];
const SHOW_MORE = ['{ f; _g; } >~/said 2>/dev/null; od -An -tx1 ~/said', dump('printf "%s|" "${list[@]}"')];

function generate(kind, seed, count) {
  const isPlain = kind === 'dash';
  const command = fc.oneof(...EVERYWHERE, ...(isPlain ? [] : WITH_FUNCTIONS));
  const line = from(
    [fc.array(command, { minLength: 1, maxLength: 3 }), fc.constantFrom('; ', '\n')],
    (all, joint) => all.join(joint),
  );
  const show = [...SHOW, ...(isPlain ? [] : SHOW_MORE)];
  const part = fc.array(line, { minLength: 3, maxLength: 8 });
  const session = from([part, part], (one, two) => ['cd .', ...one, ...show, ...two, ...show]);
  return fc.sample(session, { seed, numRuns: count });
}

module.exports = { generate };
