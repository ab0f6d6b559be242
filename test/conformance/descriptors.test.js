const { inHost } = require('../support/host');
const { WINDOWS, testIf } = require('../support/platform');
const { scratchFolder } = require('../support/scratch');
const { eachMechanism } = require('./harness');

eachMechanism(({ mechanism }) => {
  testIf(!WINDOWS)(
    "the host's descriptors reach their slots, also where they swap or keep their numbers",
    async () => {
      const seen = await inHost(
        async ({ mechanism, folder }) => {
          const fs = require('node:fs');
          const [a, b, same, moved] = ['a', 'b', 'same', 'moved'].map((name) => {
            fs.writeFileSync(`${folder}/${name}`, `${name} `);
            return fs.openSync(`${folder}/${name}`, 'r');
          });
          const stdio = Object.assign(Array(moved + 40).fill('ignore'), {
            1: 'pipe',
            [a]: b,
            [b]: a,
            [same]: same,
          });
          stdio.push(moved);
          const reads = [a, b, same, stdio.length - 1].map((slot) => `cat <&${slot}`);
          const script = `${reads.join('; ')}; cat <&${moved} || echo closed`;
          return (await require('spawn-in-job').execInJob('bash', ['-c', script], { stdio, mechanism }))
            .stdout;
        },
        { mechanism, folder: scratchFolder() },
      );
      expect(seen).toBe('b a same moved closed\n');
    },
  );
});
