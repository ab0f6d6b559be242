const { AsyncLocalStorage } = require('node:async_hooks');
const { watch } = require('node:fs');
const { setTimeout: delay } = require('node:timers/promises');
const { setFlagsFromString } = require('node:v8');
const { runInNewContext } = require('node:vm');
const { isRunning } = require('../../support/processes');
const { IDLE, history, next, onPosix, shown, thrownBy } = require('./tools');

module.exports = {
  "a child has Node's class, fields and no listeners": async (cp) => {
    const child = cp.spawn('exit 0', { shell: true });
    const seen = [child.constructor === cp.ChildProcess, Object.keys(child), child.eventNames()];
    await next(child, 'close');
    return seen;
  },
  'spawn comes on the next tick': async (cp) => {
    const order = [];
    process.nextTick(() => order.push('tick before'));
    const child = cp.spawn('exit 0', { shell: true }).on('spawn', () => order.push('spawn'));
    process.nextTick(() => order.push('tick after'));
    await next(child, 'close');
    return order;
  },
  'an error without a listener is thrown': async (cp) => {
    cp.spawn('no-such-command');
    return shown((await next(process, 'uncaughtException'))[0]);
  },
  'kill answers, and sets killed': async (cp) => {
    const child = cp.spawn(...IDLE);
    const seen = history(child);
    await next(child.stdout, 'data');
    const answers = [
      thrownBy(() => child.kill('SIGNOTHING')),
      child.killed,
      child.kill('SIGINT'),
      child.killed,
    ];
    return [answers, await seen, child.kill()];
  },
  'dispose kills': (cp) => {
    const child = cp.spawn(...IDLE, { stdio: 'ignore' });
    child[Symbol.dispose]();
    return history(child);
  },
  'events keep the asynchronous context': (cp) => {
    const storage = new AsyncLocalStorage();
    const child = storage.run('mine', () => cp.spawn('exit 0', { shell: true }));
    return new Promise((resolve) => child.on('exit', () => resolve(storage.getStore())));
  },
  'a child that has closed is collected, whether or not it started': async (cp) => {
    setFlagsFromString('--expose-gc');
    const collect = runInNewContext('gc');
    const closed = (child) => history(child).then(() => new WeakRef(child));
    const children = await Promise.all([closed(cp.exec('exit 0')), closed(cp.spawn('no-such-command'))]);
    const kept = () => children.map((child) => child.deref() !== undefined);
    // The job ends after the child has closed.
    for (const end = Date.now() + 20_000; kept().includes(true) && Date.now() < end; collect())
      await delay(10);
    return kept();
  },

  ...onPosix({
    "a handle that is opened as a child exits stays in the event loop's list": async (cp) => {
      const child = cp.spawn('true');
      const watcher = await new Promise((resolve) => child.on('exit', () => resolve(watch(__dirname))));
      // By then the child's own handle has closed.
      await delay(1);
      await delay(1);
      const listed = process.report.getReport().libuv.filter(({ type }) => type === 'fs_event');
      watcher.close();
      return listed.length;
    },
    'a signal that is handled leaves the whole tree running': async (cp) => {
      const script = 'sleep 60 >&- 2>&- & trap "kill $! && echo handled; exit 8" TERM; echo ready; wait';
      const child = cp.spawn('sh', ['-c', script]);
      const seen = history(child);
      await next(child.stdout, 'data');
      return [child.kill(0), child.kill(), await seen];
    },
    'a signal has been sent when kill returns': (cp) => {
      const child = cp.spawn('cat');
      child.kill('SIGKILL');
      child.stdin.destroy();
      return history(child);
    },
    'a stopped child is continued': (cp) => {
      const child = cp.spawn('sh', ['-c', 'read go; echo went']);
      child.kill('SIGSTOP');
      child.stdin.end();
      child.kill('SIGCONT');
      return history(child);
    },
    'output has arrived by the exit, even for a host that was busy': async (cp) => {
      const child = cp.spawn('echo', ['early']);
      let output = '';
      child.stdout.on('data', (chunk) => (output += chunk));
      while (isRunning(child.pid));
      return new Promise((resolve) => child.on('exit', () => resolve([output, child.stdin.destroyed])));
    },
    'close waits for a pipe that the root has passed on': (cp) =>
      history(cp.spawn('sh', ['-c', '(sleep 0.2; echo late) &'])),
    'a child that has exited unseen still takes a signal': (cp) => {
      const child = cp.spawn('sh', ['-c', 'exit 2']);
      while (isRunning(child.pid));
      return Promise.all([child.kill(), history(child)]);
    },
  }),
};
