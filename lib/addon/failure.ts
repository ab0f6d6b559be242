import { errorMessage } from '../support/errors';

const UNSIGNED =
  "macOS refuses it, since this app has the hardened runtime and the addon does not bear the app's signature. " +
  "Ship the package's prebuilds as files that are signed with the app, and name their folder in useBinaries(); " +
  'or give the app the entitlement com.apple.security.cs.disable-library-validation';

/** Whether `dlopen` failed macOS's library validation. Some releases of dyld say so only on a later line. */
export function isUnsigned(error: unknown): boolean {
  return /code signature in .* not valid for use in process/.test(errorMessage(error));
}

/** On one line. */
export function whyNotLoaded(error: unknown): string {
  return isUnsigned(error) ? UNSIGNED : errorMessage(error).split('\n')[0]!;
}
