// Work that a person does in another window: recording a routine, fixing one, and signing in.

import { action } from './clicks.js';
import { field, input, openDialog, openForm } from './dialog.js';
import { make, morph } from './dom.js';
import { post } from './server.js';
import { go, routineAddress, state } from './state.js';

/** @typedef {{ number: number, text: string, diff: string[], yes: string, no: string }} Question */

/**
 * @typedef {object} WindowView
 * @property {string} title
 * @property {string} task
 * @property {string[]} steps
 * @property {string[]} warnings
 * @property {Question | null} question
 * @property {{ has_failed: boolean, lines: string[], routine: string | null } | null} ended
 */

/** @type {{ dialog: HTMLDialogElement, body: HTMLElement, view: WindowView } | null} */
let shown = null;
/** Whether the dialog was closed, and the server has yet to hear of that. */
let isClosing = false;

export function askWhatToRecord() {
  const address = input({ required: true, placeholder: 'portal.example.com' });
  const name = input({ required: true, placeholder: 'invoices' });
  const profile = input({});
  const start = () =>
    post('window/record', {
      address: address.value,
      name: name.value,
      profile: profile.value.trim(),
    });

  openForm({
    title: 'Record a routine',
    content: [
      field('Address', address, 'A browser window opens there, on the dashboard’s machine.'),
      field('Name', name),
      field('Profile', profile, 'Optional: a saved sign-in to start from.'),
    ],
    buttons: [['Start recording', start]],
  });
}

/**
 * @param {string} routine
 * @param {import('./state.js').Run} run
 */
export function fixButton(routine, run) {
  const about = { id: `fix ${run.id}`, text: 'Fix the step' };
  const canBeShown = run.result === 'failed' && run.has_failed_step;
  return canBeShown && action('button', about, () => post('window/fix', { routine, run: run.id }));
}

/**
 * Shows how the window's work stands, in every tab and after a reload too.
 * @param {WindowView | null} view
 */
export function showWindow(view) {
  if (isClosing) return;
  if (!view || shown?.view.title !== view.title) {
    const former = shown;
    shown = null;
    former?.dialog.close();
  }
  if (!view) return;

  shown ??= open(view);
  shown.view = view;
  morph(shown.body, make('div', {}, ...contentOf(view)));
}

/**
 * Closing the dialog is the same as pressing its button.
 * @param {WindowView} view
 */
function open(view) {
  const body = make('div');
  const dialog = openDialog('dialog.roomier', view.title, body);
  dialog.addEventListener('close', async () => {
    if (shown?.dialog !== dialog) return;
    const routine = shown.view.ended?.routine;
    [shown, isClosing] = [null, true];
    await post('window/finish').catch(() => {});
    isClosing = false;

    for (const other of document.querySelectorAll('dialog')) if (routine) other.close();
    await (routine ? go(routineAddress(routine)) : state.refresh());
  });
  return { dialog, body, view };
}

/** @param {WindowView} view */
function contentOf({ task, steps, warnings, question, ended }) {
  const list = make('ol.steps', {}, ...steps.map((step) => make('li', {}, step)));
  const notes = warnings.map((warning) => make('p.warning', {}, warning));

  if (ended) {
    const lines = ended.lines.map((line) =>
      make(ended.has_failed ? 'p.message.error' : 'p', {}, line),
    );
    const done = make(
      'button.primary',
      { id: 'window-done', onclick: () => shown?.dialog.close() },
      'Done',
    );
    return [list, make('div', { role: 'status' }, ...lines), done];
  }
  if (question) return questionContent(question);

  const finish = action('button', { id: 'window-finish', text: 'Finish' }, () =>
    post('window/finish'),
  );
  return [make('p', { role: 'status' }, task), steps.length > 0 ? list : null, ...notes, finish];
}

/** @param {Question} question */
function questionContent({ number, text, diff, yes, no }) {
  /** @param {boolean} isYes */
  const answer = (isYes) =>
    action('button', { id: `answer ${number} ${isYes}`, text: isYes ? yes : no }, () =>
      post('window/answer', { number, is_yes: isYes }),
    );
  /** @type {Record<string, string>} */
  const tags = { '+': 'ins', '-': 'del' };
  const lines = diff.map((line) => make(tags[line[0]] ?? 'span', {}, `${line}\n`));

  return [
    make('p', { role: 'alert' }, text),
    lines.length > 0 && make('pre', {}, ...lines),
    make('div.buttons', {}, answer(true), answer(false)),
  ];
}
