const { waitUntilGone } = require('../support/processes');
const { fixture: terminalFixture, inShell, inTerminal } = require('../terminal/support');
const { HOLDING, describeHeld } = require('./support');

const CTRL_Z = '\x1a';

describeHeld("Ctrl-Z while the keeper has yet to leave its host's session", () => {
  describe.each(['subreaper', 'watched-group'])('under %s', (mechanism) => {
    const host = [...HOLDING, process.execPath, terminalFixture('host.js'), mechanism, 'waits'];
    const command = [...host, 'sh', '-c', 'echo $$ >>pids; read -r word; exit "$word"'];

    test('is ignored where no shell could continue the job', async () => {
      const terminal = inTerminal(command);
      await terminal.screen.match(/held/);
      terminal.type(`${CTRL_Z}5\n`);
      await terminal.screen.match(/\^Z5/);
      terminal.write('go');
      expect(await terminal.ended()).toBe(5);
    });

    test('stops the job in a shell, and fg lets it run', async () => {
      const terminal = inShell(command);
      await terminal.screen.match(/held/);
      terminal.type(CTRL_Z);
      await terminal.screen.match(/Stopped/);
      terminal.write('go');
      terminal.type('fg\n');
      const pids = await terminal.pids(1);
      terminal.type('5\n');
      await waitUntilGone(pids);
      expect(await terminal.status()).toBe(5);
    });
  });
});
