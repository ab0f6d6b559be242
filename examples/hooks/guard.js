// An agent asks its hooks before each tool call: node examples/hooks/guard.js
const path = require('node:path');
const { HookRunner, environmentPolicy } = require('spawn-in-job/hooks');

const runner = new HookRunner({
  environment: environmentPolicy('ACME', { scrub: ['ACME_API_KEY'] }),
  log: (line) => console.log(`  ${line}`),
});

const hooks = [
  {
    name: 'policy',
    command: process.execPath,
    args: [path.join(__dirname, 'policy-hook.js')],
    failClosed: true,
  },
  // It hangs. Its deadline ends it, and since it is not failClosed, the call goes ahead.
  {
    name: 'slow-audit',
    command: process.execPath,
    args: ['-e', 'setTimeout(() => {}, 30000)'],
    timeoutMs: 300,
  },
];

async function main() {
  const identity = { projectDir: __dirname, version: '1.0.0' };
  for (const command of ['git status', 'git push --force']) {
    console.log(command);
    const call = { event: 'PreToolUse', input: { tool: 'shell', command }, cwd: __dirname, identity };
    const results = await runner.runAll(hooks, call, 'sequential');
    const denial = results.find(({ decision }) => decision === 'deny');
    console.log(denial ? `  denied by ${denial.hook.name}: ${denial.reason}` : '  allowed');
  }
}

main();
