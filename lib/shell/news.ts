/** What a reader who has seen `given` lacks of `text`: what follows it, or all from the first line that differs. */
export function news(given: string, text: string): string {
  if (text.startsWith(given)) return text.slice(given.length);
  let same = 0;
  while (given[same] === text[same]) same++;
  return text.slice(same === 0 ? 0 : text.lastIndexOf('\n', same - 1) + 1);
}
