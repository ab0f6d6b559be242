// Drives bare-keeper.c, whose times are those that no job with a keeper can beat.
const { Socket } = require('node:net');
const path = require('node:path');
const { loadBinaries } = require('../dist/addon/load');
const { compiled } = require('../test/support/compile');

/** Linked as the keeper that it is compared with: to musl if that is the shipped one. */
function bareKeeper() {
  const shipped = loadBinaries().keeperPath.includes('prebuilds');
  const compiler = shipped ? ['zig', 'cc', '-s', '-target', 'native-linux-musl'] : ['cc'];
  return compiled(path.join(__dirname, 'bare-keeper.c'), [...compiler, '-static']);
}

/** Runs /bin/true with three pipes, by the addon's calls alone. Resolves once they have closed and it is reaped. */
function runBare(program) {
  const { addon } = loadBinaries();
  const link = addon.openLink();
  const pairs = [0, 1, 2].map(() => addon.openPair(false, 0));
  addon.spawnKeeper(
    link,
    program,
    Int32Array.from(pairs, ([theirs]) => theirs),
    false,
  );
  const [stdin, ...outputs] = pairs.map(([theirs, fd], slot) => {
    addon.closeDescriptor(theirs);
    addon.disownDescriptor(fd);
    return new Socket({ fd, readable: slot > 0, writable: true });
  });
  const closed = outputs.map((output) => new Promise((resolve) => output.on('close', resolve).resume()));
  const reaped = new Promise((resolve) => {
    addon.watchLink(link, () => {
      addon.receiveFromKeeper(link, 0);
      addon.closeLink(link);
      resolve(stdin.destroy());
    });
  });
  return Promise.all([reaped, ...closed]);
}

/** The same with no keeper: `posix_spawn` of the program itself, which contains nothing. */
const runAlone = () => runBare('/bin/true');

module.exports = { bareKeeper, runAlone, runBare };
