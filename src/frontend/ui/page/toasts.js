// Results and notices. They stand at the window's edge, wherever the page is scrolled to.

import { byId, link, make } from './dom.js';
import { runAddress } from './state.js';

/** Good news goes by itself. Bad news stays until it is closed. */
const GOOD_NEWS_MS = 8000;
const MOST_TOASTS = 3;

/**
 * The runs that this page has started, and has yet to hear the end of.
 * @type {Set<string>}
 */
const awaited = new Set();

/** @param {{ text: string, tone?: string, report?: string }} news */
export function toast({ text, tone = 'passed', report }) {
  const close = make(
    'button',
    { ariaLabel: 'Close this notice', onclick: () => box.remove() },
    '×',
  );
  const words = make(
    'p.message',
    {},
    text,
    report && ' ',
    report && link(report, 'See the report'),
  );
  const box = make(`div.toast.${tone}`, {}, words, close);

  const toasts = byId('toasts');
  toasts.append(box);
  while (toasts.children.length > MOST_TOASTS) toasts.firstElementChild?.remove();
  if (tone === 'passed') setTimeout(() => box.remove(), GOOD_NEWS_MS);
}

/** @param {string} run Its id. */
export function awaitEnding(run) {
  awaited.add(run);
}

/** @param {import('./state.js').Ending[]} endings */
export function announceEndings(endings) {
  for (const { routine, run, result, summary } of endings) {
    if (!awaited.delete(run)) continue;
    const verb = result === 'uncertain' ? 'is uncertain' : result;
    const text = summary ? `${routine} ${verb}: ${summary}` : `${routine} ${verb}.`;
    toast({ text, tone: result, report: runAddress(routine, run) });
  }
}
