// Stands in for a language model. It knows a few requests, and takes any other for a command line.
const BUILD = `for n in $(seq 0 5 100); do printf '\\rbuilding %s%%' $n; sleep 0.5; done; echo`;
/** It crashes at its first request. */
const SERVER = `node -e 'http.createServer(() => process.exit(9)).listen(0, "127.0.0.1")' &`;
const DEV = `node -e 'http.createServer((_, page) => page.end("It works")).listen(0, "127.0.0.1")' &`;
const FETCH = `node -e 'fetch("http://127.0.0.1:" + process.argv[1]).then((page) => page.text()).then(console.log)'`;

export class Model {
  #crashed = [];

  /** A real model would get this with its tools. */
  constructor(toolDescription) {
    this.toolDescription = toolDescription;
  }

  /** The host has seen a crash in this task. */
  notice(id) {
    this.#crashed.push(id);
  }

  async answer(request, callTool) {
    const [verb, id] = request.trim().split(' ');
    if (verb === 'build') return lastLineOf(await callTool('run', { line: BUILD }));
    if (verb === 'serve') return lastLineOf(await callTool('run', { line: SERVER, until: { port: 'any' } }));
    if (verb === 'dev') return lastLineOf(await callTool('run', { line: DEV, until: { port: 'any' } }));
    if (verb === 'fetch') return lastLineOf(await callTool('run', { line: `${FETCH} ${Number(id)}` }));
    if (verb === 'wait') return callTool('read', { id: Number(id), waitMs: 60_000 });
    if (verb === 'why')
      return this.#crashed.length > 0
        ? callTool('read', { id: this.#crashed.pop() })
        : 'Nothing has crashed.';
    if (verb === 'read' || verb === 'stop') return callTool(verb, { id: Number(id) });
    return lastLineOf(await callTool('run', { line: request }));
  }
}

/** The user has seen the output live. */
function lastLineOf(reply) {
  return reply.split('\n').at(-1);
}
