// @part hook-files
// Which of the host's variables Gemini CLI keeps from its hooks.
import type { Redaction } from '../config/types';

const words = (list: string): Set<string> => new Set(list.split(/\s+/));

const HARMLESS = words(`PATH HOME LANG SHELL TMPDIR USER LOGNAME TERM COLORTERM
  SYSTEMROOT SYSTEMDRIVE COMSPEC PATHEXT WINDIR TEMP TMP USERPROFILE
  ADDITIONAL_CONTEXT AVAILABLE_LABELS BRANCH_NAME DESCRIPTION EVENT_NAME GITHUB_ENV IS_PULL_REQUEST ISSUES_TO_TRIAGE
  ISSUE_BODY ISSUE_NUMBER ISSUE_TITLE PULL_REQUEST_NUMBER REPOSITORY TITLE TRIGGERING_ACTOR`);
const SECRET =
  words(`AWS_DEFAULT_REGION AZURE_CLIENT_ID AZURE_TENANT_ID CLIENT_ID CONNECTION_STRING DATABASE_URL DB_URI
  FIREBASE_PROJECT_ID GOOGLE_CLOUD_ACCOUNT GOOGLE_CLOUD_PROJECT SLACK_WEBHOOK_URL TWILIO_ACCOUNT_SID`);
const SECRET_NAME = /AUTH|CERT|CREDENTIAL|CREDS|KEY|PASSWD|PASSWORD|PRIVATE|SECRET|TOKEN/;
/** PEM, a password in a URL, a JWT, and the tokens of GitHub, Google, AWS, Stripe and Slack. */
const SECRET_VALUE =
  /-----BEGIN (?:\w+ PRIVATE KEY|CERTIFICATE)|(?:https?|ftp|smtp):\/\/[^:\s]{1,1024}:[^@\s]{1,1024}@|eyJ[\w-]{0,10240}\.[\w-]{0,10240}\.|(?:gh[oprsu]|github_pat)_\w{36}|AIzaSy[\w-]{33}|AKIA[a-z\d]{16}|[rs]k_(?:live|test)_[a-z\d]{24}|xox[abpr]-[a-z\d-]/i;

/** In GitHub Actions it hides all that is not known to be harmless, whatever its settings say. */
export function hiddenVariables({ enabled, allowed, blocked }: Redaction, env: NodeJS.ProcessEnv): string[] {
  const strict = Boolean(env.GITHUB_SHA) || env.SURFACE === 'Github';
  if (!enabled && !strict) return [];
  const lists = (list: readonly string[], name: string): boolean =>
    list.some((each) => each.toUpperCase() === name);
  return Object.keys(env).filter((key) => {
    const name = key.toUpperCase();
    if (name.startsWith('GEMINI_CLI_')) return false;
    if (SECRET_VALUE.test(env[key] ?? '')) return true;
    if (name.startsWith('GIT_CONFIG_') || lists(allowed, name)) return false;
    return (
      lists(blocked, name) || (!HARMLESS.has(name) && (strict || SECRET.has(name) || SECRET_NAME.test(name)))
    );
  });
}
