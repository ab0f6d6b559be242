export type {
  ConfiguredHook,
  Dispatch,
  ExecutorCall,
  HookExecutor,
  HookFormat,
  HookProblem,
  HookSet,
  LoadHooksOptions,
  LateAnswer,
  Moment,
  MomentContext,
  PermissionRule,
  Redaction,
  Tool,
  Verdict,
} from './config/types';
export { workingDirectoryFor, type HookSource } from './environment/directory';
export {
  buildEnvironment,
  hostEnvironment,
  invocationEnvironment,
  type HostLayer,
  type InvocationLayer,
} from './environment/build';
export type { LoginPathOptions } from './environment/login-path';
export { callsFor, captureLoginPath, loadHooks } from './on-demand';
export {
  environmentPolicy,
  warpEnvironment,
  type IdentityNames,
  type PolicyOptions,
} from './environment/policies';
export { DEFAULT_TIMEOUT_MS, TIMEOUT_CEILING_MS } from './options/request';
export { HookRunner } from './run/runner';
export type {
  AsyncHookRegistry,
  EnvironmentPolicy,
  Hook,
  HookCall,
  HookDecision,
  HookIdentity,
  HookResult,
  HookRunnerOptions,
} from './types';
