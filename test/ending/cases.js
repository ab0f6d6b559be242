// How jobs end. A case is its name, what differs from PLAN, its reason, and its turns: the time, the event, the
// effects that follow, and, where it matters, when the clock is due next.
const PLAN = {
  timeoutMs: 0,
  graceMs: 200,
  confirmMs: 50,
  lingerMs: 0,
  helperMs: 60_000,
  stopOrder: 'all',
  leftovers: 'stop',
  onHostExit: 'stop',
  canAsk: true,
  holdsHost: false,
  cores: 2,
};

const NEVER = Infinity;
const terminate = { type: 'stop', reason: 'terminate' };
const abort = { type: 'stop', reason: 'abort' };
const kill = { type: 'kill', reason: 'kill' };
const exitAlone = { type: 'root-exit', othersRemain: false };
const exitFirst = { type: 'root-exit', othersRemain: true };
const hostGone = { type: 'host-gone', interrupted: false };
const ctrlC = { type: 'host-gone', interrupted: true };
const clock = { type: 'clock' };
const gone = { type: 'gone' };
const outputClosed = { type: 'output-closed' };
const looked = (activity, helpers) => ({ type: 'looked', activity, helpers });
const [busy, idle, stalled] = ['busy', 'idle', 'stalled'].map((activity) => looked(activity, 'none'));
const unseen = looked('unseen', 'unseen');
const [settling, helping] = [looked('busy', 'settling'), looked('idle', 'working')];
const [resting, heldUp] = [looked('idle', 'resting'), looked('stalled', 'stalled')];
const shutDown = (graceMs) => ({ type: 'shut-down', graceMs, confirmMs: 70 });
const stopIn = (timeoutMs) => ({ type: 'stop-later', timeoutMs });
const timeoutIn = (timeoutMs) => ({ type: 'set-timeout', timeoutMs });
const amend = (changes) => ({ type: 'amend', ...changes });
const sampled = (used) => ({ type: 'sampled', memoryBytes: 0, processes: 0, cpuMs: 0, costMs: 0, ...used });
const refused = (limit, used) => ({ ...sampled({ [limit]: used }), type: 'refused', limit });
const STOP_LEFTOVERS = 'tell-stop list-leftovers ask-all';
const DRAIN_AND_STOP = `tell-drained ${STOP_LEFTOVERS}`;
const DRAIN_AND_KILL = 'tell-drained tell-kill list-leftovers kill';
const LINGERS = { lingerMs: 1000 };
const STANDS_IN = { standsIn: true, interruptMs: 900, leftovers: 'wait' };
const KEEPS = { lingerMs: 1000, leftovers: 'keep' };

// prettier-ignore
const CASES = [
  ['a tree that ends with its root is sent nothing, whatever comes after', { timeoutMs: 10 }, 'exit',
    [5, exitAlone, ''], [10, clock, ''], [11, terminate, ''], [12, kill, ''], [13, gone, 'finish', NEVER]],
  ['the wait for an emptied job to go is bounded', {}, 'exit',
    [5, exitAlone, '', 2005], [2005, clock, 'give-up', NEVER]],
  ['a stop asks, waits the grace, kills, waits again and gives up', {}, 'terminate',
    [10, terminate, 'tell-stop ask-all', 210], [209, clock, ''], [210, clock, 'tell-escalation kill', 260],
    [259, clock, ''], [260, clock, 'give-up', NEVER], [900, gone, 'finish']],
  ["a stop's own times replace the plan's", {}, 'terminate',
    [0, { ...terminate, graceMs: 30, confirmMs: 40 }, 'tell-stop ask-all', 30], [30, clock, 'tell-escalation kill', 70]],
  ['a second stop changes neither the reason nor the times', {}, 'abort',
    [0, abort, 'tell-stop ask-all'], [1, { ...terminate, graceMs: 0, confirmMs: 0 }, '', 200],
    [200, clock, 'tell-escalation kill', 250]],
  ['a kill cuts a grace short, and is no escalation', {}, 'terminate',
    [0, terminate, 'tell-stop ask-all'], [10, kill, 'kill', 60], [20, kill, '', 60]],
  ['nobody is asked after a kill', {}, 'kill',
    [0, kill, 'tell-kill kill', 50], [1, terminate, ''], [2, exitAlone, '', 50]],
  ['the timeout stops the job, no sooner than it is due', { timeoutMs: 100 }, 'timeout',
    [99, clock, '', 100], [150, clock, 'tell-stop ask-all', 350]],
  ['the timeout is void once the job is stopping', { timeoutMs: 100 }, 'terminate',
    [50, terminate, 'tell-stop ask-all', 250], [100, clock, '']],
  ["the root's exit never cuts a grace short", { leftovers: 'kill' }, 'terminate',
    [0, terminate, 'tell-stop ask-all'], [10, exitFirst, '', 200]],
  ['leftovers are stopped', {}, 'exit',
    [10, exitFirst, 'look'], [10, busy, DRAIN_AND_STOP, 210], [20, kill, 'kill']],
  ['leftovers are killed', { leftovers: 'kill' }, 'exit',
    [10, exitFirst, 'look'], [10, busy, DRAIN_AND_KILL, 60]],
  ['leftovers that are waited for are still held to the timeout', { leftovers: 'wait', timeoutMs: 100 }, 'timeout',
    [10, exitFirst, 'look'], [10, busy, 'tell-drained', 100], [100, clock, 'tell-stop list-leftovers ask-all']],
  ['released leftovers are out of reach', { leftovers: 'release', timeoutMs: 100 }, 'exit',
    [10, exitFirst, 'look'], [10, busy, 'tell-drained release', NEVER], [11, kill, '']],
  ['a job that is being stopped releases nobody', { leftovers: 'release' }, 'terminate',
    [0, terminate, 'tell-stop ask-all'], [10, exitFirst, '']],
  ['where nobody can be asked, a stop is a kill with no escalation', { canAsk: false }, 'terminate',
    [0, terminate, 'tell-stop kill', 50]],
  ["the host's end stops the job", {}, 'terminate',
    [10, hostGone, 'tell-stop ask-all', 210]],
  ["the host's end kills the job", { onHostExit: 'kill' }, 'kill',
    [10, ctrlC, 'tell-kill kill']],
  ['a job that continues keeps its timeout', { onHostExit: 'continue', timeoutMs: 100 }, 'timeout',
    [10, hostGone, '', 100], [100, clock, 'tell-stop ask-all']],
  ["a running grace outlasts the host's end", { onHostExit: 'kill' }, 'terminate',
    [0, terminate, 'tell-stop ask-all'], [10, hostGone, '', 200]],
  ['unless the host would have to stay for it', { onHostExit: 'kill', holdsHost: true }, 'terminate',
    [0, terminate, 'tell-stop ask-all'], [10, hostGone, 'kill']],
  ['an interrupted root may finish before the rest is stopped', { leftovers: 'release' }, 'terminate',
    [10, ctrlC, '', 210], [50, exitFirst, 'tell-stop list-leftovers ask-all', 250]],
  ['an interrupted root has one grace for that', {}, 'terminate',
    [10, ctrlC, ''], [210, clock, 'tell-stop ask-all', 410]],
  ['an interrupt is not waited for once the root has gone', { leftovers: 'wait' }, 'terminate',
    [5, exitFirst, 'look'], [5, busy, 'tell-drained'], [10, ctrlC, 'tell-stop list-leftovers ask-all']],
  ["for the drop-in, an interrupted tree has its time whether or not the root exits", STANDS_IN, 'terminate',
    [10, ctrlC, '', 910], [50, exitFirst, '', 910], [910, clock, STOP_LEFTOVERS, 1110]],
  ['and so has one whose root had gone before', STANDS_IN, 'exit',
    [5, exitFirst, 'look'], [5, busy, 'tell-drained'], [10, ctrlC, '', 910], [300, gone, 'finish']],
  ['the drop-in lets go of a tree that outlives the host', { ...STANDS_IN, onHostExit: 'continue' }, 'exit',
    [10, hostGone, 'release', NEVER]],
  ['unless its caller has asked the root to end', { ...STANDS_IN, onHostExit: 'continue' }, 'exit',
    [5, amend({ leftovers: 'stop' }), ''], [10, hostGone, ''], [20, exitFirst, 'look'], [20, idle, DRAIN_AND_STOP]],
  ['a tree that ends with its root does not linger', { lingerMs: 1000 }, 'exit',
    [0, exitAlone, ''], [0, gone, 'finish']],
  ['whoever ends while the job lingers is no leftover', { lingerMs: 1000 }, 'exit',
    [0, exitFirst, 'look'], [0, busy, 'tell-drained', 20], [5, gone, 'finish']],
  ['leftovers are stopped once they have been idle for 100 ms', { lingerMs: 1000 }, 'exit',
    [0, exitFirst, 'look'], [0, busy, 'tell-drained'], [20, clock, 'look', NEVER], [20, busy, '', 40], [119, clock, 'look'],
    [119, idle, ''], [139, clock, 'look'], [139, idle, STOP_LEFTOVERS, 339]],
  ['busy leftovers get lingerMs and no more', { lingerMs: 30 }, 'exit',
    [0, exitFirst, 'look'], [20, busy, 'tell-drained', 40], [40, busy, STOP_LEFTOVERS]],
  ['leftovers that cannot be seen are waited for while they hold the output', { lingerMs: 1000 }, 'exit',
    [0, exitFirst, 'look'], [500, unseen, ''], [510, outputClosed, ''], [599, unseen, ''], [600, unseen, DRAIN_AND_STOP]],
  ['the timeout cuts a linger short', { lingerMs: 1000, timeoutMs: 10 }, 'exit',
    [0, exitFirst, 'look', 10], [10, clock, STOP_LEFTOVERS]],
  ['a stop cuts a linger short', { lingerMs: 1000 }, 'exit',
    [0, exitFirst, 'look'], [1, abort, STOP_LEFTOVERS], [200, idle, '']],
  ['a kill cuts a linger short', { lingerMs: 1000 }, 'exit',
    [0, exitFirst, 'look'], [1, kill, 'tell-kill list-leftovers kill']],
  ["the host's end cuts a linger short", { lingerMs: 1000 }, 'exit',
    [0, exitFirst, 'look'], [1, ctrlC, 'look'], [1, busy, DRAIN_AND_STOP]],
  ['leftovers that are to be killed do not linger', { lingerMs: 1000, leftovers: 'kill' }, 'exit',
    [0, exitFirst, 'look'], [0, unseen, DRAIN_AND_KILL]],
  ['a helper is held neither to idleness nor to lingerMs, and the rest is stopped after it', LINGERS, 'exit',
    [0, exitFirst, 'look'], [0, helping, '', 20], [30_000, helping, '', 30_020], [30_020, busy, DRAIN_AND_STOP]],
  ['a helper that is cut at its bound is the cause', { helperMs: 300 }, 'limit:lingerMs=300',
    [0, exitFirst, 'look'], [299, helping, ''], [300, helping, STOP_LEFTOVERS]],
  ['so is one that the timeout cuts', { ...LINGERS, timeoutMs: 50 }, 'limit:lingerMs=40',
    [0, exitFirst, 'look'], [40, helping, '', 50], [50, clock, STOP_LEFTOVERS]],
  ['and so is a stop that cuts one', LINGERS, 'abort',
    [0, exitFirst, 'look'], [0, helping, ''], [1, abort, STOP_LEFTOVERS]],
  ["waiting for the job's own reader costs a helper nothing", { helperMs: 300 }, 'limit:lingerMs=300',
    [0, exitFirst, 'look'], [100, helping, ''], [900_000, heldUp, ''], [900_199, helping, ''], [900_200, helping, STOP_LEFTOVERS]],
  ["background work may wait for the reader as long as a helper may work", { ...LINGERS, helperMs: 5000 }, 'exit',
    [0, exitFirst, 'look'], [4999, stalled, 'tell-drained'], [5000, stalled, STOP_LEFTOVERS]],
  ['a helper that rests for 5 s is background work', LINGERS, 'exit',
    [0, exitFirst, 'look'], [3000, helping, ''], [7999, resting, ''], [8000, resting, DRAIN_AND_STOP]],
  ['a member that may be about to become a helper holds drained back, within lingerMs', KEEPS, 'exit',
    [0, exitFirst, 'look'], [999, settling, ''], [1000, settling, 'tell-drained', NEVER]],
  ['helpers finish before leftovers are killed', { ...LINGERS, leftovers: 'kill' }, 'exit',
    [0, exitFirst, 'look'], [0, helping, ''], [2000, busy, DRAIN_AND_KILL]],
  ['a job that waits never cuts a helper', { helperMs: 10, leftovers: 'wait' }, 'exit',
    [0, exitFirst, 'look'], [90, helping, '', 110], [110, idle, 'tell-drained', NEVER]],
  ['a job that releases lets a helper go and does not cut it', { helperMs: 10, leftovers: 'release' }, 'exit',
    [0, exitFirst, 'look'], [9, helping, ''], [10, helping, 'release']],
  ['nor does its host', { leftovers: 'release', onHostExit: 'kill' }, 'exit',
    [0, exitFirst, 'look'], [0, helping, ''], [1, hostGone, 'release']],
  ["helpers finish after the host's end", LINGERS, 'exit',
    [0, exitFirst, 'look'], [0, helping, ''], [1, hostGone, 'look'], [9000, helping, ''], [9020, busy, DRAIN_AND_STOP]],
  ['but not for a host that waits for them and does not read', { ...LINGERS, holdsHost: true }, 'exit',
    [0, exitFirst, 'look'], [0, hostGone, 'look'], [4999, heldUp, ''], [5000, looked('idle', 'stalled'), DRAIN_AND_STOP]],
  ['kept work outlasts the timeout, and ends with a stop', { ...KEEPS, timeoutMs: 100 }, 'terminate',
    [0, exitFirst, 'look'], [0, busy, 'tell-drained', NEVER], [100, clock, ''], [200, terminate, STOP_LEFTOVERS]],
  ['kept work ends with the host', KEEPS, 'terminate',
    [0, exitFirst, 'look'], [0, busy, 'tell-drained'], [5, hostGone, STOP_LEFTOVERS]],
  ['kept work can be given a new timeout', KEEPS, 'timeout',
    [0, exitFirst, 'look'], [0, busy, 'tell-drained'], [5, timeoutIn(10), '', 15], [15, clock, STOP_LEFTOVERS]],
  ['where stdin cannot be seen, drained waits for whoever holds the output', KEEPS, 'exit',
    [0, exitFirst, 'look'], [500, unseen, ''], [510, outputClosed, ''], [600, unseen, 'tell-drained', NEVER]],
  ['a stop can be ordered for later, and the earliest counts', KEEPS, 'terminate',
    [0, stopIn(100), '', 100], [1, stopIn(500), '', 100], [5, exitFirst, 'look'], [5, idle, 'tell-drained', 100], [100, clock, STOP_LEFTOVERS]],
  ['a shutdown stops a running job with its own times', {}, 'terminate',
    [0, shutDown(30), 'tell-stop ask-all', 30], [30, clock, 'tell-escalation kill', 100]],
  ['a shutdown shortens a grace that is under way', {}, 'abort',
    [0, abort, 'tell-stop ask-all', 200], [10, shutDown(30), '', 40], [40, clock, 'tell-escalation kill', 110]],
  ['a shutdown lets helpers finish within its grace', LINGERS, 'exit',
    [0, exitFirst, 'look'], [0, shutDown(500), 'look'], [0, helping, ''], [400, idle, DRAIN_AND_STOP, 500]],
  ['and kills them after it', LINGERS, 'terminate',
    [0, exitFirst, 'look'], [0, shutDown(500), 'look'], [490, helping, '', 500], [500, clock, 'tell-kill list-leftovers kill', 570]],
  ['parents first: orphans are asked as they appear, and the rest at half the grace', { stopOrder: 'parents-first' }, 'terminate',
    [0, terminate, 'tell-stop ask-orphans', 20], [20, clock, 'ask-orphans', 40], [25, exitFirst, 'ask-orphans', 45],
    [90, clock, 'ask-orphans', 100], [100, clock, 'ask-rest', 200], [200, clock, 'tell-escalation kill']],
  ["parents first: half of a stop's own grace counts", { stopOrder: 'parents-first' }, 'terminate',
    [0, { ...terminate, graceMs: 30 }, 'tell-stop ask-orphans', 15], [15, clock, 'ask-rest'], [16, exitFirst, '', 30]],
  ['parents first: nobody is asked after a kill', { stopOrder: 'parents-first', confirmMs: 500 }, 'terminate',
    [0, terminate, 'tell-stop ask-orphans'], [1, kill, 'kill', 501], [2, exitFirst, ''], [100, clock, '']],
  ['parents first means nothing where nobody can be asked', { stopOrder: 'parents-first', canAsk: false }, 'terminate',
    [0, terminate, 'tell-stop kill', 50]],
  ['a new timeout counts from now, and 0 clears it', { timeoutMs: 100 }, 'timeout',
    [50, timeoutIn(0), '', NEVER], [100, clock, ''], [120, timeoutIn(30), '', 150], [150, clock, 'tell-stop ask-all']],
  ['a new timeout does not reach a job that is stopping', {}, 'terminate',
    [0, terminate, 'tell-stop ask-all'], [1, timeoutIn(5), '', 200]],
  ['an amended grace counts for the next stop', {}, 'terminate',
    [0, amend({ graceMs: 5000 }), ''], [10, hostGone, 'tell-stop ask-all', 5010], [11, amend({ graceMs: 1 }), '', 5010]],
  ['amended leftovers apply to a root that has already exited', { lingerMs: 1000 }, 'exit',
    [0, exitFirst, 'look'], [1, amend({ leftovers: 'kill' }), 'look'], [1, busy, DRAIN_AND_KILL]],
  ['and to work that was kept', KEEPS, 'exit',
    [0, exitFirst, 'look'], [0, busy, 'tell-drained'], [1, amend({ leftovers: 'stop' }), STOP_LEFTOVERS]],
];

/** Only a native owner keeps limits. */
// prettier-ignore
const LIMIT_CASES = [
  ['a job with no limit is never sampled', {}, 'exit',
    [0, clock, '', NEVER], [9000, clock, '', NEVER]],
  ['samples come faster as memory nears its limit, and passing it kills with no grace', { memoryBytes: 3e8 }, 'limit:memoryBytes=300000001',
    [109, clock, '', 110], [110, clock, 'sample', NEVER], [110, sampled({ memoryBytes: 2.7e8 }), '', 130],
    [130, clock, 'sample'], [130, sampled({ memoryBytes: 3e8 }), '', 140], [140, clock, 'sample'],
    [140, sampled({ memoryBytes: 3e8 + 1 }), 'tell-kill kill', 190]],
  ['a tree far below its limits is sampled twice a second', { memoryBytes: 8e9, processes: 1000, cpuMs: 60_000 }, 'exit',
    [0, clock, '', 500], [500, clock, 'sample'], [500, sampled({ processes: 10 }), '', 1000]],
  ['the nearest limit sets the pace, and CPU time runs out on every core', { processes: 100, cpuMs: 1000 }, 'limit:cpuMs=1001',
    [0, sampled({ processes: 60 }), '', 50], [50, sampled({ cpuMs: 960 }), '', 80], [80, sampled({ cpuMs: 1001 }), 'tell-kill kill']],
  ['a costly sample is followed by a longer pause', { processes: 5 }, 'exit',
    [0, sampled({ processes: 5, costMs: 200 }), '', 800]],
  ['what has no limit may grow', { processes: 5 }, 'exit',
    [0, sampled({ memoryBytes: 9e9, cpuMs: 9e6 }), '', 15]],
  ['a limit cuts a grace short, and the first cause stays', { processes: 5 }, 'terminate',
    [0, terminate, 'tell-stop ask-all', 15], [15, clock, 'sample'], [15, sampled({ processes: 6 }), 'kill', 65]],
  ['a limit cuts a linger short', { processes: 5, lingerMs: 1000 }, 'exit',
    [0, exitFirst, 'look', 15], [15, sampled({ processes: 6 }), 'tell-kill list-leftovers kill']],
  ['limits hold for leftovers, and after the host', { processes: 5, leftovers: 'wait', onHostExit: 'continue' }, 'limit:processes=6',
    [0, exitFirst, 'look'], [0, busy, 'tell-drained'], [1, hostGone, '', 15], [15, sampled({ processes: 6 }), 'tell-kill list-leftovers kill']],
  ['a tree that is being killed is sampled no more', { processes: 5 }, 'kill',
    [0, kill, 'tell-kill kill', 50], [1, sampled({ processes: 6 }), '', 50], [2, refused('processes', 5), '', 50]],
  ["the kernel's refusal counts as passing the limit", { memoryBytes: 1000 }, 'limit:memoryBytes=1000',
    [0, refused('memoryBytes', 1000), 'tell-kill kill'], [0, exitAlone, ''], [0, gone, 'finish']],
];

module.exports = { CASES, LIMIT_CASES, PLAN };
