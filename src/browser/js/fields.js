// Reading and setting what controls hold.

/** @param {number} node */
function liveElement(node) {
  const element = elementOf(node);
  if (!element) throw new Error('the element is gone');
  return element;
}

/** What a person would read from an element: a field's value, or its text. @param {number} node */
function readElement(node) {
  const element = liveElement(node);
  if (element instanceof HTMLSelectElement)
    return [...element.selectedOptions].map((option) => tidy(option.label)).join(', ');
  if (
    element instanceof HTMLTextAreaElement ||
    (element instanceof HTMLInputElement && checkedState(element) === null)
  )
    return element.value.toWellFormed();
  if (element instanceof HTMLInputElement) return String(element.checked);
  return (
    element instanceof HTMLElement && isEditor(element)
      ? element.innerText.trim()
      : tidy(shownText(element))
  ).toWellFormed();
}

/** What a field holds after typing, or null if the page has taken the field away. @param {number} node */
const typedValue = (node) => (elementOf(node)?.isConnected ? readElement(node) : null);

/** Waits for a checkbox to reach a state. One that the page has redrawn counts as having done so. @param {number} node @param {boolean} wanted @param {number} ms */
async function becomesChecked(node, wanted, ms) {
  const element = liveElement(node);
  const reached = () => !element.isConnected || checkedState(element) === wanted;
  for (const deadline = performance.now() + ms; !reached() && performance.now() < deadline;)
    await nextChange(LOOK_AGAIN_MS);
  return reached();
}

/** @param {Element} element */
function announceChange(element) {
  disarm();
  element.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  element.dispatchEvent(new Event('change', { bubbles: true }));
}

/** The one option with this label but for a count or a price after it, as in "Open (12)". @param {HTMLOptionElement[]} options @param {string} label */
function withOtherFigure(options, label) {
  const bare = (/** @type {string} */ text) =>
    fold(text).replace(/\s*\((\d{1,3}|\p{Sc}\s?[\d.,]+[^()]*|[\d.,]+\s?\p{Sc}[^()]*)\)$/u, '');
  const alike = options.filter((option) => bare(option.label) === bare(label));
  return alike.length === 1 ? alike[0] : undefined;
}

/**
 * Chooses options of a native select. Its popup is the system's own, and arrow keys would fire a change for each option on the way.
 * @param {number} node @param {string[]} labels @param {boolean} byValue Whether an option's value may stand for its label.
 * @returns {string[] | null} The options on offer, if one of the labels is not among them.
 */
function chooseOptions(node, labels, byValue) {
  const select = /** @type {HTMLSelectElement} */ (liveElement(node));
  const offered = [...select.options].filter((option) => !option.matches(':disabled'));
  const chosen = labels.map(
    (label) =>
      offered.find((option) => tidy(option.label) === label) ??
      offered.find((option) => fold(option.label) === fold(label)) ??
      offered.find((option) => byValue && option.value === label) ??
      withOtherFigure(offered, label),
  );
  if (chosen.includes(undefined) || (chosen.length !== 1 && !select.multiple))
    return offered.slice(0, 20).map((option) => cut(tidy(option.label), LONGEST_LABEL));
  select.focus({ preventScroll: true });
  for (const option of select.options) option.selected = chosen.includes(option);
  announceChange(select);
  return null;
}

/** Sets a date, colour or range input, whose parts depend on the locale and take no typed text. @param {number} node @param {string} value */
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

/** The row of one-character boxes that a code is spread over, from this one on. @param {Element} first */
function codeBoxes(first) {
  const boxes = (/** @type {Element} */ at) => [...at.querySelectorAll('input[maxlength="1"]')];
  const group = lineage(first)
    .slice(1, 5)
    .find((at) => boxes(at).length > 1);
  return group ? boxes(group).slice(boxes(group).indexOf(first)) : [first];
}

/** Animations grey an element out without touching the page's own styles. @type {Animation[]} */
const masks = [];

/** Hides secrets from a screenshot: fields that took one, and any text that repeats one. @param {string[]} secrets */
function maskSecrets(secrets) {
  const shows = (/** @type {Element} */ element) =>
    secrets.some((secret) =>
      element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement
        ? element.value.includes(secret)
        : hasOwnText(element) && element.textContent?.includes(secret),
    );
  const grey = { filter: 'contrast(0)', backgroundColor: '#888' };
  masks.push(
    ...queryAll('*')
      .filter((element) => isSecret(element) || shows(element))
      .map((element) => element.animate([grey, grey], { duration: 1, fill: 'both' })),
  );
}

function unmaskSecrets() {
  for (const mask of masks.splice(0)) mask.cancel();
}

/** When an editor last took input, and what the fields that nobody sees held then. @type {{ at: number, held: Map<Element, string> } | null} */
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

/** Editors copy their text into a hidden field on a timer. Waits for that copy, until `ms` after the last input. @param {number} ms */
async function editorMirrored(ms) {
  const pending = () =>
    !!lastEdit &&
    performance.now() - lastEdit.at < ms &&
    [...lastEdit.held].every(([field, value]) => Reflect.get(field, 'value') === value);
  while (pending()) await nextChange(LOOK_AGAIN_MS);
}

/** An attribute, or null. An address is given whole. @param {number} node @param {string} name */
function readAttribute(node, name) {
  const written = liveElement(node).getAttribute(name);
  return (
    (written !== null && /^(href|src|action)$/i.test(name)
      ? (URL.parse(written, document.baseURI)?.href ?? written)
      : written
    )?.toWellFormed() ?? null
  );
}
