// recorded/1.json has the folder and the messages of a real keeper of format 1, with one byte to a character
// and the files' padding cut short. Never record it again: if this fails, change the package.
const fs = require('node:fs');
const path = require('node:path');
const { openJobs } = require('spawn-in-job/durable');
const { startHost } = require('../support/host');
const { scratchFolder } = require('../support/scratch');
const { folder, running, talk, ended } = require('./recorded/1.json');
const { chunksOf, filesOf } = require('./support');

const NAME = 'dev é';
const REPORT = { exitCode: 3, reason: 'terminate', cleanup: 'proven', survivors: [], durationMs: 1874 };
const NUMBERS = Array.from({ length: 30 }, (_, index) => `${index + 1}\n`).join('');

function restore(files) {
  const dir = scratchFolder();
  fs.mkdirSync(path.join(dir, folder), 0o700);
  for (const [name, bytes] of Object.entries(files))
    fs.writeFileSync(path.join(dir, folder, name), bytes, 'latin1');
  return dir;
}

async function expectOutput(job, all) {
  const chunks = await chunksOf(job);
  expect(chunks[0].offset).toBe(all.length - 64);
  expect(chunks.map(({ bytes }) => bytes).join('')).toBe(all.slice(-64));
}

/** Holds the lock, and gives the recorded answers for as long as the host sends the recorded requests. */
function recordedKeeper({ lock, address, talk }) {
  require('./dist/addon/load').loadBinaries().addon.lockFile(lock, true);
  const framed = (message) => Buffer.from(`${String.fromCharCode(message.length)}\0\0\0${message}`, 'latin1');
  const server = require('node:net').createServer((socket) => {
    let [rest, purpose] = [Buffer.alloc(0), undefined];
    socket.on('error', () => {});
    socket.on('data', (chunk) => {
      rest = Buffer.concat([rest, chunk]);
      for (
        let end;
        rest.length >= 4 && (end = 4 + rest.readUInt32LE()) <= rest.length;
        rest = rest.subarray(end)
      ) {
        const message = rest.toString('latin1', 4, end);
        // Whether this comes depends on timing. The log here does not grow, so it needs no answer.
        if (message === 'await\0offset=81\0') continue;
        const turns = talk[(purpose ??= message.split('\0')[0])];
        require('node:assert/strict').deepEqual({ host: message }, turns.shift());
        while (turns[0]?.keeper) socket.write(framed(turns.shift().keeper));
        if (turns.length === 0) socket.end();
      }
      if (Object.values(talk).every((turns) => turns.length === 0)) server.close();
    });
  });
  server.listen(address, () => console.log('listening'));
}

test('a job of format 1 that has ended gives its report and its output', async () => {
  const jobs = openJobs(restore(ended));
  expect(await jobs.list()).toMatchObject([{ name: NAME, command: 'sh', state: 'ended', report: REPORT }]);
  await expectOutput(await jobs.attach(NAME), `${NUMBERS}got hi\nbye\n`);
});

test('one that ran at a reboot is lost, and gives its output', async () => {
  const jobs = openJobs(restore(running));
  expect(await jobs.list()).toMatchObject([{ state: 'lost', report: { reason: 'keeper-lost' } }]);
  await expectOutput(await jobs.attach(NAME), NUMBERS);
});

test("a shell takes over a task whose note is of version 1, and removes no folder that is not a line's", async () => {
  const innocent = scratchFolder();
  const note = {
    version: 1,
    id: 7,
    line: 'npm run dev',
    folder: innocent,
    sent: {},
    offset: 81,
    finished: [],
  };
  const dir = restore({ ...ended, 'f4a0a76ed0814d79.note': JSON.stringify(note) });
  const shell = require('spawn-in-job/shell').createShell({ durable: { dir } });
  expect(await shell.read(7)).toMatchObject({ line: 'npm run dev', exitCode: 3, output: 'got hi\nbye\n' });
  await shell.close();
  expect(fs.existsSync(innocent)).toBe(true);
});

test('a keeper of format 1 is attached to, fed, counted and stopped', async () => {
  const dir = restore(running);
  const { address } = filesOf(dir, NAME);
  const keeper = startHost(recordedKeeper, { lock: path.join(dir, folder, 'lock'), address, talk });
  await keeper.stdout.match(/listening/);
  const job = await openJobs(dir).attach(NAME);
  job.write('hi\n');
  job.write(null);
  expect([job.pid, job.members().map(({ name }) => name)]).toEqual([11, ['sh', 'sleep']]);
  expect(await job.terminate({ graceMs: 5000 })).toMatchObject(REPORT);
  expect({ ...(await keeper.closed), errors: keeper.stderr.text }).toMatchObject({ code: 0, errors: '' });
});
