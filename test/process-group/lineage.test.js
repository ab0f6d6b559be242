// Tables that no real system can be made to show. No signal leaves this file: process.kill is replaced.
const fc = require('fast-check');
const { NO_BINARIES } = require('./support');

Object.assign(process.env, NO_BINARIES);
const { Lineage } = require('../../dist/backends/hosted/process-group/lineage');
const { now } = require('../../dist/support/timer');
const { Table } = require('../../dist/backends/hosted/process-group/table');

const ROOT = process.pid + 100;
const HOST_GROUP = process.pid + 50;
const [A, B, C] = [ROOT + 1, ROOT + 2, ROOT + 3];

const row = (pid, ppid, pgid, rest) => ({ pid, ppid, pgid, state: 'S', threads: 1, startTime: 1, ...rest });
const rootRow = row(ROOT, process.pid, ROOT);

let kill;
beforeEach(() => (kill = jest.spyOn(process, 'kill').mockReturnValue(true)));
afterEach(() => jest.restoreAllMocks());

function start(kind = 'isolated') {
  const child = { exitCode: null, signalCode: null, kill: (name) => process.kill(ROOT, name) };
  const lineage = new Lineage(child, ROOT, kind);
  return {
    lineage,
    see: (...rows) => lineage.update(new Table([row(process.pid, 1, HOST_GROUP), ...rows]), now()),
    exit() {
      child.exitCode = 0;
      lineage.rootReaped();
    },
    targets(justRead = true) {
      kill.mockClear();
      lineage.signal('SIGTERM', { justRead });
      return kill.mock.calls.map(([target]) => target);
    },
  };
}

function stall() {
  jest.spyOn(process, 'uptime').mockReturnValue(process.uptime() + 60);
}

test("each group is signalled once, and the root's last", () => {
  const { see, targets } = start();
  see(rootRow, row(A, ROOT, A), row(B, A, A), row(C, ROOT, ROOT));
  expect(targets()).toEqual([-A, -ROOT]);
});

test('a root that leads no group is signalled alone, and leaves doubt', () => {
  const { lineage, see, targets } = start();
  see(row(ROOT, process.pid, HOST_GROUP), row(A, ROOT, A));
  expect(targets()).toEqual([ROOT]);
  expect(lineage.doubt).toMatch('does not lead a process group');
});

test('nothing is added from the pid of a root that has exited', () => {
  const { see, exit, targets } = start();
  exit();
  see(row(A, 1, ROOT), row(B, ROOT, B), row(C, A, C));
  expect(targets()).toEqual([-ROOT]);
});

test("a new process with the root's pid takes the group's id with it", () => {
  const { see, exit, targets } = start();
  see(rootRow);
  exit();
  see(row(ROOT, 1, ROOT, { startTime: 2 }));
  expect(targets()).toEqual([]);
});

test('a group that went unwatched is signalled only if a known member is still in it', () => {
  const { lineage, see, exit, targets } = start();
  see(rootRow, row(A, ROOT, A), row(B, ROOT, ROOT));
  exit();
  stall();
  expect(targets(false)).toEqual([]);
  see(row(B, 1, ROOT), row(C, 1, A));
  expect(targets()).toEqual([-ROOT]);
  expect(lineage.doubt).toMatch(`group ${A} still runs`);
});

test('a known member that has left its group is followed by its start time', () => {
  const { see, exit, targets } = start();
  see(rootRow, row(A, ROOT, ROOT), row(B, ROOT, ROOT));
  exit();
  see(row(A, 1, A), row(B, 1, B, { startTime: 2 }));
  expect(targets()).toEqual([A, -ROOT]);
});

test.each([
  ['only zombies', [row(A, 1, ROOT, { state: 'Z' })], false],
  ['a zombie and a sleeper', [row(A, 1, ROOT, { state: 'Z' }), row(B, 1, ROOT)], true],
  ['a zombie leader with threads', [row(A, 1, ROOT, { state: 'Z', threads: 2 })], true],
  ['an unknown state', [row(A, 1, ROOT, { state: '?' })], true],
  ['nobody whom the table shows', [], true],
])('a group with %s is judged after two tables', (_, rows, remains) => {
  const { lineage, see, exit } = start();
  exit();
  see(...rows);
  expect(lineage.probe()).toBe(true);
  see(...rows);
  expect(lineage.probe()).toBe(remains);
});

test.each([
  ['ESRCH', false],
  ['EPERM', true],
])('a group that answers %s remains: %s', (code, remains) => {
  const { lineage, exit } = start();
  exit();
  kill.mockImplementation(() => {
    throw Object.assign(new Error(code), { code });
  });
  expect(lineage.probe()).toBe(remains);
});

test('a chain of 50,000 descendants is followed to its end', () => {
  const { lineage } = start();
  const chain = Array.from({ length: 50_000 }, (_, index) => row(A + index, ROOT + index, A + index));
  lineage.update(new Table([row(process.pid, 1, HOST_GROUP), rootRow, ...chain]), now());
  expect(lineage.groups).toHaveLength(50_001);
});

test("whatever the table says, cycles included, the host, its group and 'everybody' get no signal", () => {
  const id = fc.constantFrom(0, 1, process.pid, HOST_GROUP, ROOT, A, B, C);
  const tables = fc.array(fc.array(fc.tuple(id, id, id), { maxLength: 12 }), { minLength: 1, maxLength: 3 });
  const property = fc.property(fc.constantFrom('isolated', 'shared'), tables, (kind, sightings) => {
    const { see, targets } = start(kind);
    for (const rows of sightings) see(...rows.map((ids) => row(...ids)));
    const sent = targets();
    expect(sent.filter((target) => [0, 1, -1, process.pid, -HOST_GROUP].includes(target))).toEqual([]);
    expect(new Set(sent).size).toBe(sent.length);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
