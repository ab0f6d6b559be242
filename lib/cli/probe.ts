// The processes of the self-test: node probe.js ROLE. All share one stdout, on which one says that the tree is set up.
import type { ChildProcess } from 'node:child_process';
import { spawn } from '../backends/uncontained';
import { spawnInJob } from '../job/start';
import type { Mechanism } from '../job/types';
import { Timer, now } from '../support/timer';

/** Even if containment fails, a probe ends by itself: as soon as nobody reads its output, or else after this. */
const LIFETIME_MS = 30_000;
const BEAT_MS = 200;

function start(detached: boolean, ...words: string[]): ChildProcess {
  // On Windows, Node ends its children with itself unless they are detached, which would prove nothing.
  return spawn(process.execPath, [__filename, ...words], {
    stdio: [0, 1, 2, 'ipc'],
    detached: detached || process.platform === 'win32',
    windowsHide: true,
  });
}

const [role, ...details] = process.argv.slice(2);

/** Tells the probe above, or else the self-test. */
function setUp(): void {
  if (process.send) process.send('set up');
  else process.stdout.write('ready\n', () => details.includes('exit') && process.exit(0));
}

function beat(): Timer {
  if (now() > LIFETIME_MS) process.exit();
  process.stdout.write('\n');
  return new Timer(BEAT_MS, beat);
}

beat();
process.stdout.on('error', () => process.exit());
switch (role) {
  case 'stubborn':
    process.on('SIGTERM', () => {});
    setUp();
    break;
  case 'parent':
    start(details.includes('detach'), 'stubborn').once('message', setUp);
    break;
  case 'chain': {
    const below = Number(details[0]) - 1;
    start(true, below > 0 ? 'chain' : 'stubborn', `${below}`).once('message', setUp);
    break;
  }
  case 'go-between':
    start(true, 'stubborn').once('message', () => process.exit(0));
    break;
  case 'daemonizer':
    start(false, 'go-between').once('exit', (code) => (code === 0 ? setUp() : process.exit(1)));
    break;
  case 'host': {
    const [mechanism, ...words] = details;
    const options = { mechanism: mechanism as Mechanism, graceMs: 100, stdio: 'inherit' } as const;
    void spawnInJob(process.execPath, [__filename, ...words], options).ended.then(() => process.exit(1));
    break;
  }
}
