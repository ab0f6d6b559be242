// Where our outcome is not the agent's, and what it is. docs/hook-formats.md lists each kind.
const DENIED = 'said-no';
/** Denied, in words of our own. */
const REFUSED = '';
const UNDECIDED = '';
const MORE = 'more hooks';

const unreadable = {
  'before: a denial after text': DENIED,
  'before: a denial with an unescaped quote': REFUSED,
  'before: a block before text': DENIED,
  'before: a block twice': DENIED,
  'before: a block in colour': DENIED,
  'before: a block in an array': REFUSED,
  'before: a block in capitals': REFUSED,
  'before: a refusal at the top': REFUSED,
};
const unknownToClaude = {
  'before: a denial encoded twice': REFUSED,
  'before: a denial without its event': DENIED,
  'before: decision deny': DENIED,
  'before: a block with a number for its reason': REFUSED,
  'before: a refusal with nulls': DENIED,
  'after: context without its event': 'ran said-context said-output',
};
const wordless = { 'before: exit 2 with no words': REFUSED, 'before: exit 2 with stdout alone': REFUSED };
const earlyContext = { 'before: context': 'ran said-context' };

module.exports = {
  claude: {
    answers: {
      ...unreadable,
      ...unknownToClaude,
      'before: a refusal for another event': DENIED,
      'after: decision deny': 'ran said-no said-output',
      'after: updatedToolOutput that is a string': 'ran said-instead',
    },
    'grants by answer': {
      'before: exit 1': UNDECIDED,
      'permission: exit 1': UNDECIDED,
      'permission: exit 2': DENIED,
    },
    'grants by listing': { 'a whole file for hooks': UNDECIDED },
    plugins: {
      shell:
        'agent among-skills argument-3 cache entry entry-on-disk in-project manifest option-3-a,b quoted ran source user-record-settings',
    },
    payloads: {
      ours: 'permission_suggestions:array tool_response.originalFile:null',
      theirs: `$AI_AGENT $CLAUDE_CODE_CHILD_NOTES_DIR $CLAUDE_CODE_CHILD_SESSION=1 $CLAUDE_CODE_MESSAGING_SOCKET
        $CLAUDE_CODE_MESSAGING_TOKEN $CLAUDE_CODE_SESSION_ATTENDED=0
        $CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS=0 $CLAUDE_EFFORT context_window.context_window_size:number
        duration_ms:number effort.level:string mcp_server.source:string tool_response.originalFile:string`,
    },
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
    'grants by answer': { 'permission: with hookEventName,Stop': UNDECIDED },
    payloads: { theirs: '$CODEX_MANAGED_BY_NPM=1 $CODEX_MANAGED_PACKAGE_ROOT' },
    answers: {
      ...unreadable,
      ...unknownToClaude,
      ...wordless,
      'before: a denial with a byte order mark': DENIED,
      'before: a denial with an unknown field': DENIED,
      'before: decision block, exit 1': DENIED,
      'before: permissionDecision deny, exit 1': DENIED,
      'before: a block beside an allow': DENIED,
      'before: a block with suppressOutput': DENIED,
      'before: a block, and then a death by signal': DENIED,
      'before: a block without a reason': REFUSED,
      'before: a refusal with a rewrite': DENIED,
      'before: a refusal without a reason': REFUSED,
      'before: a refusal, exit 127': DENIED,
      'after: a block without a reason': 'ran',
      'after: decision deny': 'ran said-no',
      'after: context, exit 1': 'ran said-context said-output',
    },
  },
  gemini: {
    payloads: {
      theirs: '$GEMINI_PLANS_DIR mcp_context.args:array mcp_context.command:string tool_input.instruction=""',
    },
    answers: {
      ...unreadable,
      ...earlyContext,
      'before: a denial after {"async":true}': REFUSED,
      'before: a denial without its event': DENIED,
      'before: exit 2 and an allow': DENIED,
      'before: exit 2 with no words': REFUSED,
      'before: exit 2, stderr and a denial': 'said-stderr',
      'before: a refusal beside an approval': DENIED,
      'before: a refusal for another event': DENIED,
      'before: a refusal with a rewrite': DENIED,
      'before: a refusal with context': 'said-context said-no',
      'before: a refusal with nulls': DENIED,
      'before: a refusal without a reason': REFUSED,
      'before: a refusal, exit 127': DENIED,
      'after: a block with context': 'ran said-context said-no',
      'before: permissionDecision deny': DENIED,
      'before: permissionDecision deny, exit 1': DENIED,
    },
  },
  qwen: {
    payloads: {
      theirs: `$QWEN_CODE_AGENT_ID $QWEN_CODE_CLI $QWEN_CODE_LAUNCHER_PID $QWEN_CODE_MANAGED_NPM_PIN $QWEN_CODE_MANAGED_NPM_ROOT
        $QWEN_CODE_MODEL $QWEN_CODE_MODEL_IDENTITY $QWEN_CODE_NO_RELAUNCH $QWEN_CODE_PRIVATE_RELAUNCH_ENV_PROVENANCE
        $QWEN_CODE_PROJECT_DIR $QWEN_CODE_PROMPT_ID $QWEN_CODE_STARTUP_VERSION duration_ms:number`,
    },
    answers: {
      'before: a block with a reason of 2 MB': REFUSED,
      'before: a block after a reason of 2 MB': REFUSED,
      ...unreadable,
      ...wordless,
      ...earlyContext,
      'before: tool_input': 'rewritten',
      'before: updatedInput alone': 'rewritten',
      'before: updatedInput with allow': 'rewritten',
      'before: updatedInput without its event': 'rewritten',
      'before: a block beside an allow': DENIED,
      'before: a refusal with context': 'said-context said-no',
      'after: a block with context': 'ran said-context said-no said-output',
      'after: decision deny': 'ran said-no said-output',
      'after: decision block': 'ran said-no said-output',
      'after: exit 2': 'ran said-no said-output',
      'after: exit 2 with a long reason': 'ran said-first said-last said-output',
    },
  },
};
