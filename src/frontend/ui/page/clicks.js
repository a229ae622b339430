// Buttons that do something, and what keeps each from doing it by accident.
//
// A press counts only if it is no second half of a double click, no key that is being held, not on
// a button that is still busy, and not on one that has only just slid under the pointer.

import { make } from './dom.js';
import { messageOf } from './server.js';
import { state } from './state.js';
import { toast } from './toasts.js';

/** About as long as a person takes to see that something has changed. */
const REACTION_MS = 600;

/**
 * The ids of the buttons that take no press just now.
 * @type {Set<string>}
 */
const resting = new Set();

/** @type {{ x: number, y: number } | null} */
let pointer = null;

/**
 * A button whose work may fail, which is then shown. It is never `disabled`, as that would take the
 * focus from it.
 * @param {string} selector
 * @param {{ id: string, text: string, label?: string, isOff?: boolean }} about
 * @param {() => unknown} work
 */
export function action(selector, { id, text, label, isOff }, work) {
  const isIdle = () => isOff || resting.has(id);
  const onclick = async () => {
    if (isIdle()) return;
    resting.add(id);
    try {
      await work();
    } catch (error) {
      toast({ text: messageOf(error), tone: 'failed' });
    }
    await state.refresh();
    wake(id);
  };
  const ariaDisabled = isIdle() ? 'true' : null;
  return make(
    selector,
    { id, type: 'button', ariaLabel: label ?? null, ariaDisabled, onclick },
    text,
  );
}

/** @param {string} id */
function wake(id) {
  setTimeout(() => {
    resting.delete(id);
    state.draw();
  }, REACTION_MS);
}

function buttonUnderPointer() {
  const element = pointer && document.elementFromPoint(pointer.x, pointer.y);
  return element?.closest('#page button[id]') ?? null;
}

/**
 * Makes a change to the page, and rests any button that it brings under the pointer.
 * @param {() => void} change
 */
export function keepingAim(change) {
  const before = buttonUnderPointer();
  change();

  const after = buttonUnderPointer();
  if (!after || after === before || resting.has(after.id)) return;
  resting.add(after.id);
  after.ariaDisabled = 'true';
  wake(after.id);
}

export function guardClicks() {
  /** @param {Event} event */
  const dropOnButton = (event) => {
    if (!(event.target instanceof Element) || !event.target.closest('button:not(.repeats)')) return;
    event.preventDefault();
    event.stopPropagation();
  };

  addEventListener('pointermove', ({ clientX: x, clientY: y }) => (pointer = { x, y }));
  addEventListener('click', (event) => event.detail > 1 && dropOnButton(event), true);
  addEventListener(
    'keydown',
    (event) => {
      // Enter in a field submits its form, so it is dropped wherever it repeats.
      const isTyping = event.target instanceof HTMLTextAreaElement;
      if (event.repeat && event.key === 'Enter' && !isTyping) event.preventDefault();
    },
    true,
  );
}
