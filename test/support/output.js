const { waitUntil } = require('./processes');

/** Collects a stream as text, and waits for what a fixture says. */
function watchOutput(stream) {
  const output = {
    text: '',
    /** Resolves with the first match of `pattern`. */
    match: (pattern) =>
      waitUntil(() => output.text.match(pattern)).catch(() => {
        throw new Error(`Gave up waiting for ${pattern} in:\n${output.text}`);
      }),
    /** Fixtures print "pid N" for each process once it is set up. Resolves with the first `count` of them. */
    async pids(count) {
      const seen = () => [...output.text.matchAll(/^pid (\d+)\r?\n/gm)].map((match) => Number(match[1]));
      await waitUntil(() => seen().length >= count, `${count} pids`);
      return seen().slice(0, count);
    },
  };
  stream.setEncoding('utf8').on('data', (chunk) => (output.text += chunk));
  return output;
}

module.exports = { watchOutput };
