// Running a routine for each row of a sheet. The rows are shown before any is sent.

import { field, input, openForm } from './dialog.js';
import { make, muted, table } from './dom.js';
import { Refusal, messageOf, post, routinePath } from './server.js';
import { awaitEnding } from './toasts.js';
import { count } from './words.js';

/**
 * @typedef {object} Preview
 * @property {string} digest
 * @property {number} total
 * @property {string[]} header
 * @property {string[][]} rows The first few.
 * @property {string[]} notices
 * @property {{ finished: number, uncertain: number, elsewhere: number }} earlier
 */

/** @param {string} routine */
export function askForSheet(routine) {
  const chooser = input({ type: 'file', required: true });
  const shown = make('div', { ariaLive: 'polite' });
  /** @type {{ digest: string, name: string } | null} */
  let sheet = null;

  chooser.onchange = async () => {
    const file = chooser.files?.[0];
    sheet = null;
    shown.replaceChildren(file ? muted('Reading it…') : '');
    if (!file) return;
    try {
      const path = `${routinePath(routine)}/sheet?name=${encodeURIComponent(file.name)}`;
      /** @type {Preview} */
      const preview = await post(path, file);
      if (chooser.files?.[0] !== file) return;
      sheet = { digest: preview.digest, name: file.name };
      shown.replaceChildren(...describe(preview));
    } catch (error) {
      shown.replaceChildren(make('p.message.error', {}, messageOf(error)));
      // Choosing the same file again, once it is mended, must count as a change.
      chooser.value = '';
    }
  };

  /** @param {boolean} isDryRun */
  const start = async (isDryRun) => {
    if (!sheet) throw new Refusal('The sheet has not been read yet.', 400);
    const { run } = await post(`${routinePath(routine)}/batch`, { ...sheet, dry_run: isDryRun });
    awaitEnding(run);
  };
  const help = 'CSV, Excel or JSON Lines, with a column for each input.';
  openForm({
    title: `Run ${routine} for each row`,
    content: [field('Sheet', chooser, help), shown],
    buttons: [
      ['Run the rows', () => start(false)],
      ['Dry run', () => start(true)],
    ],
  }).classList.add('roomier');
}

/** @param {Preview} preview */
function describe({ total, header, rows, notices, earlier }) {
  const { finished, uncertain, elsewhere } = earlier;
  const sentences = [
    `${count(total, 'row')}, of which ${total - finished - uncertain} will be sent.`,
  ];
  if (finished) sentences.push(`Finished earlier: ${finished}.`);
  if (uncertain) sentences.push(`Left for you in the inbox: ${uncertain}.`);

  const warnings = [...notices];
  if (elsewhere) {
    warnings.unshift(
      `A file with another name has already sent ${count(elsewhere, 'row')} with the same values. ` +
        'If this is a copy of that file, give it the same name, and they are skipped.',
    );
  }

  const lines = rows.map((cells) => make('tr', {}, ...cells.map((cell) => make('td', {}, cell))));
  return [
    make('p', {}, sentences.join(' ')),
    ...warnings.map((warning) => make('p.warning', {}, warning)),
    make('div.sheet', { tabIndex: 0 }, table('The first rows', header, lines)),
  ];
}
