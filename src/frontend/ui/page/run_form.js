// Starting a run, following it, and stopping it.

import { action } from './clicks.js';
import { field, openForm } from './dialog.js';
import { make } from './dom.js';
import { Refusal, get, post, routinePath } from './server.js';
import { awaitEnding } from './toasts.js';

/**
 * @typedef {object} Input
 * @property {string} name
 * @property {string | null} value Its default.
 * @property {string | null} description
 * @property {string | null} format For a date: how it is written.
 */

/** @param {import('./state.js').Routine} routine */
export function runButton({ name, problem, running, has_uncertain_run: isInDoubt }) {
  const isOff = problem !== null || running.length > 0;
  return action('button', { id: `run ${name}`, text: 'Run now', isOff }, async () => {
    // The routine, or one that it uses, may have been edited since the page was drawn.
    /** @type {{ inputs: Input[] } | null} */
    const routine = await get(routinePath(name));
    if (!routine) throw new Refusal(`${name} is invalid, or has gone.`, 400);

    if (routine.inputs.length === 0 && !isInDoubt) await start(name, {});
    else askForInputs(name, routine.inputs, isInDoubt);
  });
}

/**
 * @param {string} routine
 * @param {Record<string, string>} inputs
 */
async function start(routine, inputs) {
  const { run } = await post('run', { routine, inputs });
  awaitEnding(run);
}

/**
 * @param {string} name
 * @param {Input[]} inputs
 * @param {boolean} isInDoubt
 */
function askForInputs(name, inputs, isInDoubt) {
  const boxes = inputs.map(textBox);
  const fields = inputs.map(({ name, description, format }, index) => {
    const date = format && `A date, as ${format} or in words such as “yesterday”.`;
    return field(name, boxes[index], [description, date].filter(Boolean).join(' '));
  });

  // A value that was left alone is not sent, so the run takes the default as the file has it then.
  const changed = () =>
    inputs.flatMap(({ name, value }, index) => {
      const box = boxes[index];
      const isLeftAlone = value !== null && box.value === value.replace(/\r\n?/g, '\n');
      return isLeftAlone ? [] : [[name, box.value]];
    });
  const submit = () => start(name, Object.fromEntries(changed()));
  const doubt =
    'An earlier run in the inbox may have gone through. Make sure that this one does not repeat it.';
  const content = [isInDoubt && make('p.warning', {}, doubt), ...fields];
  openForm({ title: `Run ${name}`, content, buttons: [['Start', submit]] });
}

/**
 * Any value may have line breaks, which an `input` would drop. In a value of one line, Enter starts
 * the run, and Shift+Enter makes a second.
 * @param {Input} input
 */
function textBox({ value }) {
  const lines = (value ?? '').split('\n').length;
  const properties = { value: value ?? '', required: value === null, rows: lines };
  const box = /** @type {HTMLTextAreaElement} */ (make('textarea', properties));

  box.onkeydown = (event) => {
    const isPlainEnter = event.key === 'Enter' && !event.shiftKey && !event.isComposing;
    if (!isPlainEnter || box.value.includes('\n')) return;
    event.preventDefault();
    if (!event.repeat) box.form?.requestSubmit();
  };
  return box;
}

/**
 * @param {string} name
 * @param {import('./state.js').Progress} run
 */
export function progressLine(name, run) {
  const words = run.is_stopping ? `Stopping as soon as that is safe. ${run.words}` : run.words;
  const bar = make('progress', {
    ariaLabel: 'Progress',
    ...(run.done !== null && { value: run.done }),
  });

  // A batch's row is never cut off, since that could leave it uncertain.
  const about = {
    id: `stop ${name} ${run.id}`,
    text: run.is_stopping && !run.is_batch ? 'Stop at once' : 'Stop',
    isOff: run.is_stopping && run.is_batch,
  };
  const stop = () =>
    post(`${routinePath(name)}/runs/${encodeURIComponent(run.id)}/stop`, {
      at_once: run.is_stopping,
    });

  const text = make('p.muted.one-line', { title: words }, words);
  return make('div.progress', {}, make('div', {}, text, bar), action('button.small', about, stop));
}
