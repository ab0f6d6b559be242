// Claude Code's plugins: from the names in `enabledPlugins` to the files that hold their hooks.
import { join, resolve } from 'node:path';
import { errorMessage } from '../../support/errors';
import { valueAt } from '../answers/decisions';
import { asFields } from '../formats/shared';
import type { Plugin } from '../formats/format';
import { decodeUtf8, isMissing, readSmallFile } from './read-file';

const MANIFEST = join('.claude-plugin', 'plugin.json');

/** Throws, in words that follow the plugin's name, if it is not there. `folder` is the user's `plugins` folder. */
export async function installedRoot(id: string, folder: string, projectDir: string): Promise<string> {
  const entries = valueAt(await readRecord(join(folder, 'installed_plugins.json')), ['plugins', id]);
  const installs = [entries].flat().map((entry) => asFields(entry) ?? {});
  const here = installs.find(({ projectPath }) => projectPath === projectDir);
  const root = (here ?? installs.find(({ projectPath }) => !projectPath) ?? installs[0])?.installPath;
  if (typeof root !== 'string') throw new Error('it is not installed');
  return root;
}

export function pluginAt(root: string, id: string, folder: string | undefined): Plugin {
  return { root, data: folder && join(folder, 'data', id.replace(/[^\w-]/g, '-')) };
}

/** Its usual file, which need not exist, and those that its manifest names. The manifest can hold hooks itself. */
export async function hookFilesOf(root: string): Promise<string[]> {
  const named = [valueAt(await readRecord(join(root, MANIFEST)), ['hooks']) ?? []].flat();
  const files = named.map((entry) => (typeof entry === 'string' ? entry : MANIFEST));
  return [...new Set([join('hooks', 'hooks.json'), ...files].map((file) => resolve(root, file)))];
}

export function isManifest(file: string): boolean {
  return file.endsWith(MANIFEST);
}

async function readRecord(file: string): Promise<Record<string, unknown>> {
  try {
    return asFields(JSON.parse(decodeUtf8(await readSmallFile(file)))) ?? {};
  } catch (cause) {
    if (isMissing(cause)) return {};
    throw new Error(`${file} cannot be read: ${errorMessage(cause)}`, { cause });
  }
}
