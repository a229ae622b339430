// A run's report, over the page from which it was opened.

import { openDialog } from './dialog.js';
import { make, morph, muted } from './dom.js';
import { get, messageOf, routinePath } from './server.js';
import { pageAddress, partsOf, runAddress, state } from './state.js';
import { fixButton } from './windows.js';

/** @typedef {{ run: import('./state.js').Run, page: string | null, files: string[] }} Report */

/** @type {{ address: string, dialog: HTMLDialogElement, body: HTMLElement, isFinal: boolean } | null} */
let shown = null;

/** Opens, updates or closes the report, as the address says. */
export async function showReportOfAddress() {
  const address = location.pathname;
  if (shown && shown.address !== address) {
    const { dialog } = shown;
    shown = null;
    dialog.close();
  }

  const { name, id } = partsOf(address);
  if (name === null || id === null || shown?.isFinal) return;
  const own = (shown ??= open(address));
  own.isFinal = true;
  try {
    /** @type {Report} */
    const report = await get(`${routinePath(name)}/runs/${encodeURIComponent(id)}`);
    own.isFinal = report.run.result !== 'running';
    morph(own.body, make('div', {}, ...contentOf(name, report)));
  } catch (error) {
    own.body.replaceChildren(make('p.message.error', {}, messageOf(error)));
  }
}

/** @param {string} address */
function open(address) {
  const body = make('div', {}, muted('Loading…'));
  const dialog = openDialog('dialog.report', 'Report', body);
  dialog.addEventListener('close', () => {
    if (shown?.dialog !== dialog) return;
    shown = null;
    history.replaceState(null, '', pageAddress());
    state.refresh();
  });
  return { address, dialog, body, isFinal: false };
}

/**
 * The report becomes part of this document, since a frame would keep Escape to itself. retread has
 * written it with every value escaped, and the page's policy runs no inline script.
 * @param {string} name
 * @param {Report} report
 */
function contentOf(name, { run, page, files }) {
  const parsed = new DOMParser().parseFromString(page ?? '', 'text/html');
  for (const link of parsed.querySelectorAll('a')) {
    const { file, run: row } = link.dataset;
    if (row !== undefined) link.href = runAddress(name, row);
    if (file !== undefined) Object.assign(link, { href: files[Number(file)], target: '_blank' });
  }

  const settled = run.settled.length > 0 && make('p', {}, `Settled: ${run.settled.join(', ')}.`);
  const tools = make('div.buttons', {}, fixButton(name, run), settled);
  const [title, facts, ...cards] = parsed.querySelector('main')?.children ?? [];
  return [title, facts, tools, ...cards].filter(Boolean);
}
