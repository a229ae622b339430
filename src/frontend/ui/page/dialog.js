// Dialogs, and the forms in them.

import { byId, make, muted } from './dom.js';
import { messageOf } from './server.js';
import { state } from './state.js';

/** @typedef {import('./dom.js').Child} Child */

/**
 * Opens a dialog above any other. Escape closes it, and the focus goes back to where it was.
 * @param {string} selector
 * @param {string} title
 * @param {Child[]} content
 */
export function openDialog(selector, title, ...content) {
  const close = make('button', { type: 'button', onclick: () => dialog.close() }, 'Close');
  const heading = make('div.between.dialog-head', {}, make('h2', {}, title), close);
  const dialog = /** @type {HTMLDialogElement} */ (
    make(selector, { ariaLabel: title }, heading, ...content)
  );

  dialog.addEventListener('close', () => {
    raiseToasts();
    dialog.remove();
  });
  document.body.append(dialog);
  dialog.showModal();
  raiseToasts();
  return dialog;
}

/** Whatever is outside the topmost dialog is dimmed, and can't be clicked. */
function raiseToasts() {
  const topmost = [...document.querySelectorAll('dialog[open]')].at(-1);
  (topmost ?? document.body).append(byId('toasts'));
}

/**
 * @param {string} name
 * @param {HTMLElement} control
 * @param {Child} help
 */
export function field(name, control, help = null) {
  return make('div.field', {}, make('label', {}, name, control), help && muted(help));
}

/** @param {object} properties */
export const input = (properties) => /** @type {HTMLInputElement} */ (make('input', properties));

/**
 * Opens a form. It closes only once the server has said yes; a no is shown in it, with all that was
 * typed still there.
 * @param {object} form
 * @param {string} form.title
 * @param {Child[]} form.content
 * @param {[string, () => Promise<unknown>][]} form.buttons The first is the usual one.
 */
export function openForm({ title, content, buttons }) {
  const error = make('p.message.error', { role: 'alert' });
  const submitters = buttons.map(([text], index) =>
    make(index ? 'button' : 'button.primary', {}, text),
  );
  let isBusy = false;

  /** @param {SubmitEvent} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    if (isBusy) return;
    isBusy = true;
    try {
      const [, work] =
        buttons[
          Math.max(
            0,
            submitters.findIndex((it) => it === event.submitter),
          )
        ];
      await work();
      dialog.close();
      await state.refresh();
    } catch (refusal) {
      error.textContent = messageOf(refusal);
      error.scrollIntoView({ block: 'nearest' });
      isBusy = false;
    }
  };

  const form = make(
    'form',
    { onsubmit },
    ...content,
    error,
    make('div.buttons', {}, ...submitters),
  );
  const dialog = openDialog('dialog', title, form);
  /** @type {HTMLElement | null} */ (form.querySelector('input, textarea'))?.focus();
  return dialog;
}
