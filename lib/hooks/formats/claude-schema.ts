// What Claude Code accepts. It ignores a whole answer, and skips a whole file, for one member of the wrong type.
// Members that it does not know, or that it repairs by itself, are not listed.
import { all, among, anything, boolean, byType, either, listOf, nothing, number } from './shape';
import { object, string, strings, when, type Members, type Shape } from './shape';

const permissionUpdate = object(
  {
    type: among('addRules', 'replaceRules', 'removeRules', 'setMode', 'addDirectories', 'removeDirectories'),
    destination: among('userSettings', 'projectSettings', 'localSettings', 'session', 'cliArg'),
    behavior: among('allow', 'deny', 'ask'),
    rules: listOf(object(all(string, 'toolName ruleContent'), { required: ['toolName'] })),
    directories: strings,
    mode: mode(),
  },
  { required: ['type', 'destination'] },
);

function mode(): Shape {
  return among('acceptEdits', 'auto', 'bypassPermissions', 'default', 'dontAsk', 'manual', 'plan');
}

export function answer(event: string): Shape {
  const decision = object(
    {
      behavior: among('allow', 'deny'),
      updatedInput: object(),
      updatedPermissions: listOf(permissionUpdate),
    },
    { required: ['behavior'] },
  );
  const own: Members =
    event === 'PermissionRequest'
      ? { decision }
      : {
          permissionDecision: among('allow', 'deny', 'ask', 'defer'),
          ...all(string, 'permissionDecisionReason additionalContext'),
          updatedInput: object(),
        };
  return object({
    ...all(boolean, 'continue suppressOutput'),
    ...all(string, 'stopReason reason systemMessage terminalSequence'),
    decision: among('approve', 'block'),
    // This makes the hook async, so that nothing waits for the rest.
    async: when((value) => value !== true),
    hookSpecificOutput: object({ hookEventName: among(event), ...own }, { required: ['hookEventName'] }),
  });
}

function entry(required: string[], members: Members = {}): Shape {
  const common = {
    ...all(string, 'if statusMessage model'),
    timeout: when((value) => typeof value === 'number' && value > 0),
    once: boolean,
    onFailure: among('continue', 'block'),
  };
  return object({ ...common, ...all(string, required.join(' ')), ...members }, { required });
}

const hook = byType({
  command: entry(['command'], {
    args: strings,
    shell: among('bash', 'powershell'),
    ...all(boolean, 'async asyncRewake'),
  }),
  prompt: entry(['prompt'], { continueOnBlock: boolean }),
  agent: entry(['prompt']),
  http: entry(['url'], { headers: object({}, { others: string }), allowedEnvVars: strings }),
  mcp_tool: entry(['server', 'tool'], { input: object() }),
});
const groups = listOf(object({ matcher: string, hooks: listOf(hook) }, { required: ['hooks'] }));

/** A broken entry of any other event costs only itself. */
const GUARDS = 'PreToolUse PermissionRequest';
export const hookFile = object({ hooks: object(all(groups, GUARDS)), ...all(nothing, GUARDS) });

const command = object(
  { type: among('command'), command: string, ...all(number, 'padding refreshInterval') },
  { required: ['type', 'command'] },
);

export const settings = object({
  hooks: either(object(all(groups, GUARDS)), among(null)),
  ...all(nothing, GUARDS),
  ...all(
    string,
    `$schema advisorModel agent apiKeyHelper attributionProject autoMemoryDirectory awsAuthRefresh awsCredentialExport
    claudeMd customHeadersHelper downloadsMirrorUrl gcpAuthRefresh language minimumVersion model otelHeadersHelper
    outputStyle plansDirectory pluginTrustMessage prUrlTemplate processWrapper proxyAuthHelper requiredMaximumVersion
    requiredMinimumVersion timeFormat timeZone`,
  ),
  ...all(
    boolean,
    `agentPushNotifEnabled allowAllClaudeAiMcps allowClaudeInChromeWithManagedMcp allowManagedHooksOnly
    allowManagedMcpServersOnly allowManagedPermissionRulesOnly allowNestedModelAccessUnderForceLogin
    alwaysThinkingEnabled autoCompactEnabled autoContinueAtUsageLimit autoDreamEnabled autoMemoryEnabled
    autoScrollEnabled autoUploadSessions bashEditDiffEnabled channelsEnabled disableAgentView disableAllHooks
    disableArtifact disableBundledSkills disableClaudeAiConnectors disableCommandPluginSources disableRemoteControl
    disableReplyCheck disableSideloadFlags disableSkillShellExecution disableWindowsBashCommandSplit disableWorkflows
    emojiCompletionEnabled enableAllProjectMcpServers enableArtifact enableWorkflows enforceAvailableModels fastMode
    fastModePerSessionOptIn fileCheckpointingEnabled forceRemoteSettingsRefresh idleCompaction includeCoAuthoredBy
    includeGitInstructions inputNeededNotifEnabled isolatePeerMachines precomputeCompactionEnabled
    prefersReducedMotion promptSuggestionEnabled remoteControlAtStartup respectGitignore respondToBashCommands
    showClearContextOnPlanAccept showMessageTimestamps showThinkingSummaries showTurnDuration
    skipAutoPermissionPrompt skipDangerousModePermissionPrompt skipWebFetchPreflight spinnerTipsEnabled
    switchModelsOnFlag syncClaudeAiPlugins syncClaudeAiSkills syntaxHighlightingDisabled terminalProgressBarEnabled
    terminalTitleFromRename todoFeatureEnabled useAutoModeDuringPlan verbose voiceEnabled
    wheelScrollAccelerationEnabled workflowKeywordTriggerEnabled wslInheritsWindowsSettings`,
  ),
  ...all(
    strings,
    `allowedHttpHookUrls availableModels claudeMdExcludes companyAnnouncements disabledMcpjsonServers
    enabledMcpjsonServers fallbackModel httpHookAllowedEnvVars pluginSuggestionMarketplaces`,
  ),
  ...all(
    when((value) => Number.isInteger(value) && Number(value) > 0),
    'cleanupPeriodDays skillListingMaxDescChars',
  ),
  ...all(number, 'desktopSessionCleanupPeriodDays feedbackSurveyRate skillListingBudgetFraction'),
  ...all(object(), 'autoMode env pluginConfigs remote voice'),
  ...all(listOf(object()), 'allowedChannelPlugins blockedMarketplaces sshConfigs strictKnownMarketplaces'),
  ...all(among('disable'), 'disableAutoMode disableDeepLinkRegistration'),
  ...all(among('first-wins', 'merge'), 'managedSourcesBehavior parentSettingsBehavior'),
  ...all(command, 'fileSuggestion statusLine'),
  attribution: either(object(all(string, 'commit pr')), boolean),
  autoUpdatesChannel: among('latest', 'stable', 'rc'),
  daemonColdStart: among('transient', 'ask'),
  defaultShell: among('bash', 'powershell'),
  defaultView: among('chat', 'transcript'),
  enabledPlugins: object({}, { others: either(boolean, strings, object()) }),
  feedbackDrafts: among('notify', 'quiet', 'off'),
  forceLoginOrgUUID: either(string, strings),
  modelOverrides: object({}, { others: string }),
  permissions: object({
    ...all(listOf(anything), 'allow ask deny'),
    additionalDirectories: strings,
    defaultMode: mode(),
    ...all(among('disable'), 'disableAutoMode disableBypassPermissionsMode'),
  }),
  sandbox: object({
    ...all(boolean, 'allowUnsandboxedCommands autoAllowBashIfSandboxed enabled failIfUnavailable'),
    excludedCommands: strings,
    filesystem: object(all(strings, 'allowRead allowWrite denyRead denyWrite')),
    network: object({
      ...all(strings, 'allowUnixSockets allowedDomains deniedDomains'),
      allowLocalBinding: boolean,
    }),
  }),
  skillOverrides: object({}, { others: among('on', 'name-only', 'user-invocable-only', 'off') }),
  spinnerVerbs: object({ mode: among('append', 'replace'), verbs: strings }, { required: ['mode', 'verbs'] }),
  tui: among('default', 'fullscreen'),
  workflowSizeGuideline: among('unrestricted', 'small', 'medium', 'large'),
  worktree: object({ ...all(strings, 'sparsePaths symlinkDirectories'), baseRef: among('fresh', 'head') }),
});

const relative = when((value) => typeof value === 'string' && /^\.(?:\/|$)/.test(value));
const inline = object({ ...all(groups, GUARDS), hooks: nothing });
const subagent = when((value) => !relative(value) && String(value).endsWith('.md'));
const server = either(
  object(),
  relative,
  when((value) => /^https?:/.test(String(value))),
);
const component = either(relative, listOf(relative));

export const marketplaceEntry = object({ hooks: inline });

export const manifest = object(
  {
    name: when((value) => typeof value === 'string' && /^\S+$/.test(value)),
    ...all(string, 'version description'),
    hooks: either(inline, relative, listOf(either(inline, relative))),
    agents: either(subagent, listOf(subagent)),
    ...all(component, 'outputStyles skills'),
    ...all(either(server, listOf(server)), 'lspServers mcpServers'),
    commands: either(component, object()),
    userConfig: object({}, { others: object({}, { required: ['type', 'title', 'description'] }) }),
  },
  { required: ['name'] },
);
