// Where our outcome is not the agent's, and what it is. docs/hook-formats.md lists each kind.
const DENIED = 'said-no';
/** Denied, in words of our own. */
const REFUSED = '';
const MORE = 'more hooks';

const unreadable = {
  'before: a denial after text': DENIED,
  'before: a denial with an unescaped quote': REFUSED,
};
const unknownToClaude = {
  'before: a denial encoded twice': REFUSED,
  'before: a denial without its event': DENIED,
  'before: decision deny': DENIED,
};
const wordless = { 'before: exit 2 with no words': REFUSED, 'before: exit 2 with stdout alone': REFUSED };
const earlyContext = { 'before: context': 'ran said-context' };

module.exports = {
  claude: {
    answers: { ...unreadable, ...unknownToClaude },
    'command rules': {
      'shell A=x; ls $A': MORE,
      'shell C=rm; $C a.txt': MORE,
      'shell FILE=a; ls': MORE,
      'shell echo "exit $?"': MORE,
      'shell coproc ls': MORE,
      'shell ls;;': MORE,
    },
  },
  codex: {
    answers: {
      ...unreadable,
      ...unknownToClaude,
      ...wordless,
      'before: a denial with a byte order mark': DENIED,
      'before: a denial with an unknown field': DENIED,
      'before: decision block, exit 1': DENIED,
      'before: permissionDecision deny, exit 1': DENIED,
      'after: context, exit 1': 'ran said-context said-output',
    },
  },
  gemini: {
    answers: {
      ...unreadable,
      ...earlyContext,
      'before: a denial after {"async":true}': REFUSED,
      'before: a denial without its event': DENIED,
      'before: exit 2 and an allow': DENIED,
      'before: exit 2 with no words': REFUSED,
      'before: exit 2, stderr and a denial': 'said-stderr',
      'before: permissionDecision deny': DENIED,
      'before: permissionDecision deny, exit 1': DENIED,
    },
  },
  qwen: {
    answers: {
      ...unreadable,
      ...wordless,
      ...earlyContext,
      'before: tool_input': 'rewritten',
      'before: updatedInput alone': 'rewritten',
      'before: updatedInput with allow': 'rewritten',
      'after: decision block': 'ran said-no said-output',
      'after: exit 2': 'ran said-no said-output',
      'after: exit 2 with a long reason': 'ran said-first said-last said-output',
    },
  },
};
