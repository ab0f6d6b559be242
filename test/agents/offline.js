// Where run.sh has put the agents. No test starts one while a network is in reach.
const os = require('node:os');

const { CLAUDE, CODEX, GEMINI, QWEN, QWEN_NODE } = process.env;
const addresses = Object.values(os.networkInterfaces()).flat();
if (!CLAUDE || !CODEX || !GEMINI || !QWEN || addresses.some(({ internal }) => !internal))
  throw new Error('Use: npm run test:agents');

module.exports = { CLAUDE, CODEX, GEMINI, QWEN, QWEN_NODE };
