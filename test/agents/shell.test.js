// Run by run.sh. A real agent gets the example server's tools, and a script for its model.
const { spawn } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { SERVER, node, quote } = require('../shell/support');
const { ROOT } = require('../support/host');
const { watchOutput } = require('../support/output');
const { isRunning, waitUntilGone } = require('../support/processes');
const { scratchFolder } = require('../support/scratch');
const { startModel } = require('./model');
const { GEMINI } = require('./offline');

test('Gemini CLI starts a dev server, fetches its page in the next call, and is killed: nothing is left', async () => {
  const [home, project] = [scratchFolder(), scratchFolder()];
  const args = [path.join(ROOT, 'examples', 'shell-server', 'server.mjs')];
  const settings = {
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    privacy: { usageStatisticsEnabled: false },
    security: { folderTrust: { enabled: false }, auth: { selectedType: 'gemini-api-key' } },
    mcpServers: { jobs: { command: process.execPath, args } },
  };
  fs.mkdirSync(path.join(home, '.gemini'));
  fs.writeFileSync(path.join(home, '.gemini', 'settings.json'), JSON.stringify(settings));

  const run = (input) => ({ name: 'mcp_jobs_run', args: input });
  const pids = path.join(project, 'pids');
  let model;
  const port = () => /ports\\*":\[(\d+)/.exec(model.results[0])?.[1];
  const calls = [
    run({ line: `setsid ${SERVER} & export DEV=$! KEEPER=$PPID`, until: 'up' }),
    undefined,
    run({ line: `echo $DEV $KEEPER $$ $PPID >${quote(pids)}; sleep 50` }),
  ];
  // As a model would, the script takes the port from the first reply.
  const fetching = () =>
    node(`fetch("http://127.0.0.1:${port()}").then((r) => r.text()).then((t) => console.log("page:", t))`);
  Object.defineProperty(calls, 1, { get: () => run({ line: fetching() }) });
  model = await startModel(calls);

  // A plain spawn, so that no job of the test's own does the cleaning.
  const agent = spawn(GEMINI, ['--model', 'gemini-2.5-flash', '--yolo', '--prompt', 'Begin.'], {
    cwd: project,
    env: {
      PATH: process.env.PATH,
      HOME: home,
      GEMINI_API_KEY: 'offline',
      GOOGLE_GEMINI_BASE_URL: model.url,
      GEMINI_CLI_NO_RELAUNCH: 'true',
    },
    stdio: ['ignore', 'ignore', 'pipe'],
    timeout: 200_000,
    killSignal: 'SIGKILL',
  });
  const stderr = watchOutput(agent.stderr);
  let members;
  try {
    while (!fs.readFileSync(pids, { encoding: 'utf8', flag: 'a+' }).endsWith('\n')) {
      if (agent.exitCode !== null || agent.signalCode)
        throw new Error([stderr.text, ...model.results].join('\n'));
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
    expect(model.results[1]).toMatch('page: hello');
    members = fs.readFileSync(pids, 'utf8').trim().split(' ').map(Number);
    expect(members.filter(isRunning)).toHaveLength(4);
  } finally {
    agent.kill('SIGKILL');
    model.close();
  }
  await waitUntilGone(members);
  await expect(fetch(`http://127.0.0.1:${port()}`)).rejects.toMatchObject({
    cause: { code: 'ECONNREFUSED' },
  });
}, 240_000);
