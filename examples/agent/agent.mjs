// A terminal agent with a scripted model: node agent.mjs [--profile] [--sandbox] [--session FILE] [--durable DIR [--lease MS]]
// Type a request. While a line runs, Esc stops it and Ctrl-B moves it to the background. Ctrl-D leaves.
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { parseArgs } from 'node:util';
import { createShell, describeReply } from 'spawn-in-job/shell';
import { Model } from './model.mjs';
import { Screen } from './screen.mjs';

const [flag, text] = [{ type: 'boolean' }, { type: 'string' }];
const { profile, sandbox, session, durable, lease } = parseArgs({
  options: { profile: flag, sandbox: flag, session: text, durable: text, lease: text },
}).values;

const READ_ONLY = '--ro-bind / / --dev /dev --proc /proc --unshare-pid --die-with-parent'.split(' ');
/** Only the project can be written to. */
const bubblewrap = ({ file, args, cwd }) => ({
  file: 'bwrap',
  args: [...READ_ONLY, '--bind', cwd, cwd, '--', file, ...args],
});

const shell = createShell({
  profile,
  wrap: sandbox ? bubblewrap : undefined,
  restore: session && existsSync(session) ? JSON.parse(readFileSync(session, 'utf8')) : undefined,
  durable: durable && { dir: durable, leaseMs: lease && Number(lease) },
});
const model = new Model(shell.description);
const input = createInterface({ input: process.stdin, output: process.stdout, prompt: '> ' });
const screen = new Screen(input);

function save() {
  if (!session) return;
  writeFileSync(`${session}.new`, JSON.stringify(shell.save()), { mode: 0o600 });
  renameSync(`${session}.new`, session);
}

/** The task that the model waits for, and what Esc aborts. */
let foreground;
let turn;

shell.on('start', ({ id, line }) => {
  if (!turn) return screen.print(`Task ${id} is from before the restart: ${line}\n`);
  foreground = id;
  screen.print(`$ ${line}\n`);
  save();
});
shell.on('output', ({ id, text, current }) => id === foreground && screen.print(text, current));
shell.on('exit', ({ id, finished }) => {
  const last = finished.at(-1);
  if (id === foreground || !last || last.exitCode === 0) return;
  screen.print(`Task ${id}: ${last.name} has crashed (${last.signalCode ?? last.exitCode})\n`);
  model.notice(id);
});

process.stdin.on('keypress', (_, { name, ctrl }) => {
  if (name === 'escape') turn?.abort();
  if (name === 'b' && ctrl && foreground) shell.background(foreground);
});
input.on('SIGINT', () => (turn ? turn.abort() : input.close()));

const tools = {
  run: ({ line, ...options }) => shell.run(line, { ...options, signal: turn.signal }),
  read: ({ id, ...wait }) => shell.read(id, { ...wait, signal: turn.signal }),
  stop: ({ id }) => shell.stop(id),
};

// This takes over an earlier agent's tasks, before any turn can claim them.
shell.tasks();
screen.ask();
for await (const request of input) {
  turn = new AbortController();
  screen.work();
  const callTool = async (name, input) => {
    const reply = await tools[name](input).then(describeReply, (error) => error.message);
    foreground = undefined;
    save();
    return reply;
  };
  screen.print(`${await model.answer(request, callTool)}\n`);
  turn = undefined;
  screen.ask();
}
await shell.close();
