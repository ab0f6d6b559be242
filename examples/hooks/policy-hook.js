// The hook that guard.js runs: a tool call comes on stdin, and the decision goes to stdout.
const { text } = require('node:stream/consumers');

text(process.stdin).then((input) => {
  const { command = '' } = JSON.parse(input || '{}');
  const denial = {
    decision: 'deny',
    reason: `Acme ${process.env.ACME_VERSION} does not rewrite shared history`,
  };
  console.log(JSON.stringify(command.includes('--force') ? denial : { decision: 'allow' }));
});
