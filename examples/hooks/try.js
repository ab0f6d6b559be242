// Lists a project's hooks with their problems, and asks them about a shell command, which is not run.
const path = require('node:path');
const { parseArgs } = require('node:util');
const { callsFor, HookRunner, loadHooks } = require('spawn-in-job/hooks');

const USAGE = 'Usage: node try.js [--trust] [--format FORMAT] PROJECT [COMMAND]';

async function main() {
  const options = { trust: { type: 'boolean' }, format: { type: 'string' } };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const [projectDir, asked] = positionals;
  if (!projectDir) throw new Error(USAGE);

  const formats = values.format && [values.format];
  const set = await loadHooks({ projectDir, formats, trustProject: values.trust });
  for (const { format, event: when, matcher, command, args, timeoutMs, source, line } of set.hooks) {
    // As JSON, since a file's text may hold anything.
    const [name, pattern, words] = [when, matcher || '*', args ? [command, ...args] : command].map(shown);
    console.log(`${format} ${name} ${pattern} runs ${words} for ${timeoutMs / 1000} s at most`);
    console.log(`  from ${source}, line ${line}`);
  }
  if (set.hooks.length === 0) console.log('No hooks.');
  for (const { message } of set.problems) console.log(`Problem: ${message}`);
  if (!asked) return;

  const moment = { type: 'before-tool', tool: { kind: 'shell', command: asked } };
  const calls = callsFor(moment, { cwd: path.resolve(projectDir), sessionId: 'example' });
  const { results, ...verdict } = await new HookRunner().dispatch(set, calls);
  for (const { hook, outcome } of results) console.log(`Ran ${shown(hook.command)}: ${outcome}`);
  console.log(`Verdict: ${shown(verdict)}`);
}

const shown = (value) => JSON.stringify(value);

main().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
