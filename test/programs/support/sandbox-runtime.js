// The package is ES-only, which Jest cannot load, so it lives in a process of its own.
const { fork } = require('node:child_process');
const { once } = require('node:events');

/** A `wrap` that lets lines write to their first folder alone. */
function sandboxRuntime() {
  let manager;
  afterAll(async () => manager && (manager.disconnect(), await once(manager, 'exit')));
  const ask = async (message) => {
    manager ??= fork(__filename);
    manager.send(message);
    return (await once(manager, 'message'))[0];
  };
  return async ({ quoted, cwd }) => ({ file: '/bin/sh', args: ['-c', await ask({ quoted, cwd })] });
}

if (require.main === module) {
  const ready = import('@anthropic-ai/sandbox-runtime').then(async ({ SandboxManager }) => {
    await SandboxManager.initialize({
      network: { allowedDomains: [], deniedDomains: [] },
      filesystem: writable(),
    });
    return SandboxManager;
  });
  const writable = (...allowWrite) => ({ denyRead: [], allowWrite, denyWrite: [] });
  process.on('message', async ({ quoted, cwd }) => {
    process.send(await (await ready).wrapWithSandbox(quoted, undefined, { filesystem: writable(cwd) }));
  });
  process.on('disconnect', async () => {
    await (await ready).reset();
    process.exit();
  });
}

module.exports = { sandboxRuntime };
