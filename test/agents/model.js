// A model on loopback that speaks the APIs of Anthropic, Gemini and OpenAI, and follows a script.
const { once } = require('node:events');
const http = require('node:http');

/**
 * Asks for each of `calls`, `{ name, args }`, in a turn of its own, and after them only talks. `requests` has the
 * conversation of each turn as text, and `results` what the agent reported of each call. `onTurn` gets what the agent
 * has added since the model last spoke.
 */
async function startModel(calls, onTurn) {
  const requests = [];
  const results = [];
  const server = http.createServer(async (request, response) => {
    const body = JSON.parse(Buffer.concat(await request.toArray()).toString() || '{}');
    const conversation = body.contents ?? body.messages ?? body.input ?? [];
    // An agent also asks for titles and summaries, and offers no such tools then.
    const isTurn = /"(write_file|Bash|exec_command)"/.test(JSON.stringify(body.tools ?? []));
    let call;
    if (isTurn) {
      const news = JSON.stringify(conversation.slice(conversation.findLastIndex(isModels) + 1));
      if (results.length < Math.min(requests.length, calls.length)) results.push(news);
      onTurn?.(news);
      call = calls[requests.length];
      requests.push(JSON.stringify(conversation));
    }
    const api = request.url.includes('/v1/messages')
      ? anthropic
      : body.input
        ? responses
        : body.messages
          ? chat
          : gemini;
    const events = api(call, requests.length, body.stream);
    const streams = body.stream || request.url.includes('stream');
    const framed = (event) =>
      `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`;
    response.setHeader('content-type', streams ? 'text/event-stream' : 'application/json');
    response.end(streams ? events.map(framed).join('') : JSON.stringify(events[0]));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}`, requests, results, close };
}

const isModels = ({ role, type }) => role === 'assistant' || role === 'model' || type?.endsWith('_call');

function gemini(call) {
  const parts = [call ? { functionCall: call } : { text: 'Done.' }];
  return [{ candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }] }];
}

function chat(call, id, streams) {
  const tool = call && { name: call.name, arguments: JSON.stringify(call.args) };
  const message = tool
    ? { role: 'assistant', tool_calls: [{ index: 0, id: `call_${id}`, type: 'function', function: tool }] }
    : { role: 'assistant', content: 'Done.' };
  const choice = {
    index: 0,
    [streams ? 'delta' : 'message']: message,
    finish_reason: call ? 'tool_calls' : 'stop',
  };
  return [{ id: `answer_${id}`, model: 'scripted', choices: [choice] }];
}

function responses(call, id) {
  let item = { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Done.' }] };
  const named = { call_id: `call_${id}`, name: call?.name, namespace: call?.namespace };
  if (typeof call?.args === 'string') item = { type: 'custom_tool_call', ...named, input: call.args };
  else if (call) item = { type: 'function_call', ...named, arguments: JSON.stringify(call.args) };
  return [
    { type: 'response.output_item.done', item },
    { type: 'response.completed', response: { id: `answer_${id}` } },
  ];
}

function anthropic(call, id) {
  const usage = { input_tokens: 1, output_tokens: 1 };
  const [block, delta] = call
    ? [
        { type: 'tool_use', id: `toolu_${id}`, name: call.name, input: {} },
        { type: 'input_json_delta', partial_json: JSON.stringify(call.args) },
      ]
    : [
        { type: 'text', text: '' },
        { type: 'text_delta', text: 'Done.' },
      ];
  const message = {
    id: `msg_${id}`,
    type: 'message',
    role: 'assistant',
    model: 'scripted',
    content: [],
    usage,
  };
  return [
    { type: 'message_start', message },
    { type: 'content_block_start', index: 0, content_block: block },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: call ? 'tool_use' : 'end_turn' }, usage },
    { type: 'message_stop' },
  ];
}

module.exports = { startModel };
