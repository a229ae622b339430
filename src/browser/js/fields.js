// Reading and setting what controls hold.

/** Rust knows this error by its class's name, and takes it to mean that the page has moved on. */
class ElementGone extends Error {}

/** @param {number} node */
function liveElement(node) {
  const element = elementOf(node);
  if (!element) throw new ElementGone();
  return element;
}

/**
 * What a person would read from an element: a field's value, or its text.
 * @param {number} node
 */
function readElement(node) {
  const element = liveElement(node);
  const readValue = valueReaders.get(element);
  if (readValue) return readValue().toWellFormed();

  if (element instanceof HTMLSelectElement) {
    return [...element.selectedOptions].map((option) => tidy(option.label)).join(', ');
  }
  if (element instanceof HTMLInputElement && checkedState(element) !== null) {
    return String(element.checked);
  }
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) {
    return element.value.toWellFormed();
  }

  const keepsLines = element instanceof HTMLElement && isEditor(element);
  return (keepsLines ? element.innerText.trim() : tidy(shownText(element))).toWellFormed();
}

/**
 * What a field holds after typing, or null if the page has taken the field away.
 * @param {number} node
 */
const typedValue = (node) => (elementOf(node)?.isConnected ? readElement(node) : null);

/**
 * Waits for a checkbox to reach a state. One that the page has redrawn counts as having done so.
 * @param {number} node
 * @param {boolean} wanted
 * @param {number} ms
 */
async function becomesChecked(node, wanted, ms) {
  const element = liveElement(node);
  const deadline = performance.now() + ms;
  const hasReached = () => !element.isConnected || switchedState(element) === wanted;

  while (!hasReached() && performance.now() < deadline) await nextChange(LOOK_AGAIN_MS);
  return hasReached();
}

/**
 * The events that stand for a step's input, so that a recording can tell them from a page's own.
 * @type {WeakSet<Event>}
 */
const ownEvents = new WeakSet();

/** @param {Element} element */
function announceChange(element) {
  disarm();
  const input = new Event('input', { bubbles: true, composed: true });
  ownEvents.add(input);
  element.dispatchEvent(input);
  element.dispatchEvent(new Event('change', { bubbles: true }));
}

/** @typedef {{ index: number, label: string, value: string }} SelectOption */

/**
 * @param {HTMLOptionElement} option
 * @param {number} index
 * @returns {SelectOption}
 */
const describeOption = (option, index) => ({
  index,
  label: tidy(option.label).toWellFormed(),
  value: option.value.toWellFormed(),
});

/**
 * Mirrors `Select` in Rust.
 * @param {HTMLSelectElement} select
 */
function describeSelect(select) {
  const all = [...select.options];
  const offered = all.map(describeOption).filter(({ index }) => !fits(all[index], ':disabled'));
  return { multiple: select.multiple, options: offered };
}

/**
 * What each select held before a script set it.
 * @type {WeakMap<Element, HTMLOptionElement[]>}
 */
const selectedBefore = new WeakMap();

/**
 * Selects the options that Rust chose, unless the page has changed them since it described them.
 * @param {number} node
 * @param {SelectOption[]} chosen
 */
function selectOptions(node, chosen) {
  const select = /** @type {HTMLSelectElement} */ (liveElement(node));
  const all = [...select.options];
  const isUnchanged = (/** @type {SelectOption} */ { index, label, value }) => {
    if (!all[index] || fits(all[index], ':disabled')) return false;
    const now = describeOption(all[index], index);
    return now.label === label && now.value === value;
  };
  if (!chosen.every(isUnchanged)) return false;

  const wanted = chosen.map(({ index }) => all[index]);
  selectedBefore.set(select, [...select.selectedOptions]);
  select.focus({ preventScroll: true });
  for (const option of select.options) option.selected = wanted.includes(option);
  announceChange(select);
  return true;
}

/**
 * Puts back what a select held, without telling the page. Choosing what it holds is no change.
 * @param {number} node
 */
function undoSelection(node) {
  const select = /** @type {HTMLSelectElement} */ (liveElement(node));
  const before = selectedBefore.get(select);
  if (!before) return;
  for (const option of select.options) option.selected = before.includes(option);
}

/**
 * How often the down arrow leads from the first option to this one. Null unless the list is open:
 * in a closed one, each option on the way would be chosen.
 * @param {number} node
 * @param {number} index
 */
function keysToOption(node, index) {
  const select = /** @type {HTMLSelectElement} */ (liveElement(node));
  if (!CSS.supports('selector(:open)') || !fits(select, ':open')) return null;

  const isOffered = (/** @type {HTMLOptionElement} */ option) =>
    !fits(option, ':disabled') && getComputedStyle(option).display !== 'none';
  return [...select.options].slice(0, index).filter(isOffered).length;
}

/**
 * Sets a date, colour or range input, whose parts depend on the locale and take no typed text.
 * @param {number} node
 * @param {string} value
 */
function setValue(node, value) {
  const input = /** @type {HTMLInputElement} */ (liveElement(node));
  const before = input.value;
  input.value = value;
  if (input.value.toLowerCase() !== value.toLowerCase()) {
    input.value = before;
    return false;
  }
  announceChange(input);
  return true;
}

/**
 * The row of one-character boxes that a code is spread over, from this one on.
 * @param {Element} first
 */
function codeBoxes(first) {
  const boxes = (/** @type {Element} */ at) => [...at.querySelectorAll('input[maxlength="1"]')];
  const group = lineage(first)
    .slice(1, 5)
    .find((at) => boxes(at).length > 1);
  return group ? boxes(group).slice(boxes(group).indexOf(first)) : [first];
}

/**
 * When an editor last took input, and what the fields that nobody sees held then.
 * @type {{ at: number, held: Map<Element, string> } | null}
 */
let lastEdit = null;

/** @param {Event} event */
function noteEdit(event) {
  if (!event.isTrusted || !closestWhere(focusedElement(), isEditor)) return;
  const unseen = [...document.querySelectorAll('input, textarea')].filter(
    (field) => !field.checkVisibility(),
  );
  lastEdit = {
    at: performance.now(),
    held: new Map(unseen.map((field) => [field, Reflect.get(field, 'value')])),
  };
}
for (const type of ['keydown', 'beforeinput']) listen(type, noteEdit, true);

/**
 * Editors copy their text into a hidden field on a timer. Waits for that copy, until `ms` after the
 * last input.
 * @param {number} ms
 */
async function editorMirrored(ms) {
  const pending = () =>
    !!lastEdit &&
    performance.now() - lastEdit.at < ms &&
    [...lastEdit.held].every(([field, value]) => Reflect.get(field, 'value') === value);
  while (pending()) await nextChange(LOOK_AGAIN_MS);
}

/**
 * An attribute, or null. An address is given whole.
 * @param {number} node
 * @param {string} name
 */
function readAttribute(node, name) {
  const written = liveElement(node).getAttribute(name);
  if (written === null) return null;

  const address = /^(href|src|action)$/i.test(name) ? URL.parse(written, document.baseURI) : null;
  return (address?.href ?? written).toWellFormed();
}
