import { release } from 'node:os';
import { errorMessage } from '../../support/errors';
import { selectBackend, systemMechanisms } from '../../backends/select';
import type { Capabilities } from '../../job/types';
import { STILL_RAN, ends } from './self-test';
import { allShapes, missingProgram, type Shape } from './shapes';

const CELL_WIDTH = 'escaped, not promised'.length;

/** Runs every shape on every mechanism, and prints a Markdown table. Resolves with 1 if a promise is not kept, else 0. */
export async function survey(): Promise<number> {
  const { version } = require('../../../package.json') as { version: string };
  console.log(`spawn-in-job ${version}, kernel ${release()}\n`);

  const notes: string[] = [];
  const usable = systemMechanisms().flatMap((mechanism) => {
    try {
      return [selectBackend(mechanism).capabilities];
    } catch (error) {
      notes.push(errorMessage(error));
      return [];
    }
  });
  let status = 0;
  const cell = async (shape: Shape, found: Capabilities): Promise<string> => {
    if (missingProgram(shape) !== undefined) return `needs ${missingProgram(shape)}`;
    const outcome = await ends(shape, found).catch(errorMessage);
    if (outcome === true) return shape.promised(found) ? 'ok' : 'ok, not promised';
    if (outcome === false && !shape.promised(found)) return 'escaped, not promised';
    status = 1;
    notes.push(`${found.mechanism}, "${shape.name}": ${outcome || STILL_RAN}`);
    return 'FAILED';
  };

  const shapes = allShapes();
  const nameWidth = Math.max(...shapes.map(({ name }) => name.length));
  const row = (name: string, cells: string[], fill = ' '): void => {
    const all = [name.padEnd(nameWidth, fill), ...cells.map((text) => text.padEnd(CELL_WIDTH, fill))];
    console.log(`| ${all.join(' | ')} |`);
  };
  const headings = usable.map(({ mechanism }) => mechanism);
  row('Test', headings);
  row(
    '',
    headings.map(() => ''),
    '-',
  );
  for (const shape of shapes) row(shape.name, await Promise.all(usable.map((found) => cell(shape, found))));
  if (notes.length > 0) console.log(notes.map((note) => `\n- ${note}`).join(''));
  return status;
}
