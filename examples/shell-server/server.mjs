// An MCP server that gives an agent a shell. In the agent's settings:
//   "mcpServers": { "shell": { "command": "node", "args": ["/path/to/server.mjs"] } }
// It runs whatever it is sent: asking the user first is the agent's part.
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { createShell } from 'spawn-in-job/shell';
import { z } from 'zod';

const shell = createShell();
const server = new McpServer({ name: 'shell', version: '1.0.0' });

const id = z.number().int().describe('The id in the reply to run');
const wait = {
  waitMs: z.number().min(0).optional().describe('The longest wait for a reply. The task runs on after it'),
  until: z.string().optional().describe('Reply as soon as the output has this text'),
};

function tool(name, description, inputSchema, call) {
  server.registerTool(name, { description, inputSchema }, async (input, { signal }) => {
    const { output = '', ...status } = await call({ ...input, signal });
    const background = status.background?.map(({ pid, name }) => `${name} (${pid})`);
    const text = `${JSON.stringify({ ...status, background, cwd: shell.cwd })}\n${output}`;
    return { content: [{ type: 'text', text }] };
  });
}

tool(
  'run',
  shell.description,
  {
    line: z.string(),
    ...wait,
    interactive: z.boolean().optional().describe('Keep stdin open, for write'),
    pty: z.boolean().optional().describe('Run on a terminal, for write'),
  },
  // An MCP client gives up on a call after a minute.
  ({ line, waitMs = 30_000, ...options }) => shell.run(line, { waitMs, ...options }),
);
tool('read', "Gives a task's new output.", { id, ...wait }, ({ id, ...options }) => shell.read(id, options));
tool(
  'write',
  'Types into a task. End a line with \\n.',
  { id, keys: z.string(), ...wait },
  ({ id, keys, ...options }) => shell.write(id, keys, options),
);
tool('stop', 'Ends a task and all that it has started.', { id }, ({ id }) => shell.stop(id));
tool('tasks', 'Lists the tasks with something still running.', {}, () => ({ tasks: shell.tasks() }));

// The agent has gone, perhaps in the middle of a call. If this process is killed instead, its tasks end by themselves.
process.stdin.on('end', () => shell.close());
await server.connect(new StdioServerTransport());
