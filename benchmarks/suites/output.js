const { inHost } = require('../../test/support/host');
const { atMost, progress } = require('../measure');
const { OURS, nodePtyFolder } = require('../tools');

/** 50 bytes with its line break. */
const LINE = 'compiling src/components/button/index.tsx: 123 ms';

async function cleanInHost({ line, rounds }) {
  const { promisify, stripVTControlCharacters } = require('node:util');
  const execFile = promisify(require('node:child_process').execFile);
  const { execInJob } = require('spawn-in-job');
  const { interleave, timed } = require('./benchmarks/measure');
  const bytes = 100e6;
  const command = ['sh', ['-c', `yes '${line}' | head -c ${bytes}`]];
  const sample = (getText) => () =>
    timed(async () => {
      const text = await getText();
      // A search makes the engine join a string that it holds in pieces.
      if (text.length !== bytes || text.startsWith('\n')) throw new Error(`Got ${text.length} characters`);
    });
  const options = { maxBuffer: 2 * bytes };
  const contestants = {
    'spawn-in-job': sample(async () => (await execInJob(...command, { ...options, clean: true })).stdout),
    peer: sample(async () => stripVTControlCharacters((await execFile(...command, options)).stdout)),
  };
  return interleave('', contestants, rounds);
}

async function shellOnPtyInHost({ line, rounds, peer }) {
  const { interleave, timed } = require('./benchmarks/measure');
  const shell = require('spawn-in-job/shell').createShell();
  const bytes = 10e6;
  const flood = `yes '${line}' | head -c ${bytes}`;
  const contestants = {
    'spawn-in-job': () =>
      timed(async () => {
        const { omitted } = await shell.run(flood, { pty: true });
        if (omitted < 0.99 * bytes) throw new Error(`Left out ${omitted} characters`);
      }),
    // The writer stays, since node-pty can lose what is written just before an exit.
    async peer() {
      let terminal;
      const ms = await timed(() => {
        terminal = require(peer).spawn('bash', ['-c', `${flood}; read stay`], { cols: 120, rows: 40 });
        let left = bytes + bytes / (line.length + 1);
        return new Promise((resolve) => terminal.onData((data) => (left -= data.length) <= 0 && resolve()));
      });
      terminal.kill();
      await new Promise((resolve) => terminal.onExit(resolve));
      return ms;
    },
  };
  const result = await interleave('', contestants, rounds);
  await shell.close();
  return result;
}

async function notificationsInHost({ rounds }) {
  const { spawn } = require('node:child_process');
  const { Readable, Writable } = require('node:stream');
  const { ndJsonStream } = await import('@agentclientprotocol/sdk');
  const { createSpawnChannelFactory } = require('spawn-in-job/acp');
  const { interleave, timed } = require('./benchmarks/measure');
  const count = 10_000;
  const update = { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: 'a few words ' } };
  const message = JSON.stringify({
    jsonrpc: '2.0',
    method: 'session/update',
    params: { sessionId: 'a', update },
  });
  const args = ['-c', `while read go; do yes '${message}' | head -n ${count}; done`];
  const channel = await createSpawnChannelFactory({ command: 'sh', args, eofGraceMs: 2000 })(process.cwd());
  const child = spawn('sh', args);
  const sample = ({ readable, writable }) => {
    const [reader, writer] = [readable.getReader(), writable.getWriter()];
    return () =>
      timed(async () => {
        await writer.write({ jsonrpc: '2.0', method: 'go' });
        for (let left = count; left > 0; left--)
          if ((await reader.read()).done) throw new Error('It ended early');
      });
  };
  const contestants = {
    'spawn-in-job': sample(channel.stream),
    peer: sample(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout))),
  };
  const result = await interleave('', contestants, rounds);
  child.stdin.end();
  await channel.kill();
  return result;
}

async function output({ scale }) {
  const rows = {};
  const targets = [];
  for (const [label, race, rounds, limit] of [
    ['clean, 100 MB of text, against stripVTControlCharacters', cleanInHost, 10, 1.25],
    ['the shell, 10 MB on a pty, against node-pty', shellOnPtyInHost, 15, 1.8],
    ["10,000 ACP notifications, against the SDK's stream", notificationsInHost, 100, 1.25],
  ]) {
    progress(`${label} 1/1`);
    const row = (rows[label] = await inHost(race, {
      line: LINE,
      rounds: scale(rounds),
      peer: nodePtyFolder(),
    }));
    targets.push(atMost(label, row[OURS].p50 / row.peer.p50, limit, '×'));
  }
  return { tables: [{ title: 'Output in bulk', key: 'measure', unit: 'ms', rows }], targets };
}

module.exports = { output };
