// @part cli
/** This process's IPC channel to its parent. Node has taken the variables that name it out of the environment. */
export function ownChannel(): { fd: number; serialization: 'json' | 'advanced' } | undefined {
  const fd = (process.channel as { fd?: unknown } | undefined)?.fd;
  if (typeof fd !== 'number' || fd < 0) return undefined;
  const handle = marked(process, 'kChannelHandle');
  const isAdvanced =
    typeof handle === 'object' && handle !== null && marked(handle, 'kMessageBuffer') !== undefined;
  return { fd, serialization: isAdvanced ? 'advanced' : 'json' };
}

function marked(object: object, description: string): unknown {
  const mark = Object.getOwnPropertySymbols(object).find((symbol) => symbol.description === description);
  return mark && Reflect.get(object, mark);
}
