// The guard: every event of an input must land on the intended element.
//
// If the first one does not, it and the rest are swallowed, which makes it safe to try the input
// again. After a hit the guard follows the click or the key to its end, since the page may react to
// the first event by putting something else under the pointer or in focus.

const GUARDED_POINTER = [
  'pointerdown',
  'mousedown',
  'pointerup',
  'mouseup',
  'click',
  'auxclick',
  'dblclick',
  'contextmenu',
];
const GUARDED_KEYS = ['keydown', 'keypress', 'beforeinput', 'keyup'];

/** One part of a split field, such as a code's box, is no wider than this. */
const WIDEST_FIELD_PART = 120;

/**
 * The element that input was last aimed at, and what to know it by if the page draws it again.
 * @typedef {{ element: Element, role: string, label: string, row: string }} Aim
 */

/**
 * @typedef {object} Guard
 * @property {number} token
 * @property {Aim | null} aim
 * @property {'waiting' | 'following' | 'missed'} stage
 * @property {string} key The key that has gone down, if any.
 */

/** @type {Guard | null} */
let guard = null;

/**
 * The last input that began on its element, and whether the rest of it had to be swallowed.
 * @type {{ aim: Aim, key: string, wasCutShort: boolean } | null}
 */
let lastHit = null;

/** @param {Element} element */
const rowTextOf = (element) => rawTextOf(closestTo(element, `${TABLE_ROWS}, li`));

/** @param {Element} element */
const aimAt = (element) => ({
  element,
  role: kindOf(element),
  label: labelOf(element),
  row: rowTextOf(element),
});

/**
 * With no element, any event is a miss: it was meant for a frame inside this one.
 * @param {number} token
 * @param {Element | null} element
 */
function arm(token, element) {
  guard = { token, aim: element && aimAt(element), stage: 'waiting', key: '' };
}

function disarm() {
  guard = null;
}

/**
 * The box that a field and its decorations share, and nothing else does.
 * @param {Element} field
 */
function wrapperOf(field) {
  const tallest = Math.max(field.getBoundingClientRect().height * 2, 72);
  const isNoRival = (/** @type {Element} */ other) => holds(field, other) || !isRendered(other);
  const wrapsOnlyIt = (/** @type {Element} */ box) =>
    box.getBoundingClientRect().height < tallest &&
    [...box.querySelectorAll(FIELDS)].every(isNoRival);

  return lineage(field).slice(1, 4).findLast(wrapsOnlyIt) ?? null;
}

/**
 * Whether a hint, such as a list's placeholder, shows through the wordless box of the field beside it.
 * @param {Element} hint
 * @param {Element} hit
 */
const showsThrough = (hint, hit) =>
  !isControl(hint) &&
  parentOf(hit) === parentOf(hint) &&
  !rawTextOf(hit).trim() &&
  !!hit.querySelector('[role=combobox]');

/**
 * Whether pressing on `hit` is pressing on `element`.
 * @param {Element} element
 * @param {Element | null} hit
 */
function reaches(element, hit) {
  if (!hit) return false;
  const control = closestWhere(hit, (at) => at === element || isControl(at));
  if (control === element || isWrittenOn(element, hit)) return true;

  // Another control, even one inside the target, would take the click for itself.
  if (control && holds(element, hit)) {
    return isEditor(element) || roleOf(element) === 'combobox' || fits(element, 'select');
  }
  if (control && !holds(control, element)) return false;
  if (labelsOf(element).some((label) => holds(label, hit))) return true;
  if (showsThrough(element, hit)) return true;

  // Text that takes no pointer events, or is slotted, is hit as the box around it.
  const isPassedThrough = () =>
    !isControl(element) && getComputedStyle(element).pointerEvents === 'none';
  if (holds(hit, element) && (shadowOf(hit) || isPassedThrough())) {
    return hit !== document.documentElement && hit !== document.body;
  }

  const wrapper = fits(element, FIELDS) && wrapperOf(element);
  return !!wrapper && holds(wrapper, hit);
}

/**
 * @param {Event} event
 * @param {Element | null} element
 */
function landsOn(event, element) {
  if (!element) return false;
  if (event instanceof MouseEvent) return reaches(element, elementAt(event.clientX, event.clientY));
  return holds(element, focusedElement());
}

/** @param {Element} element */
const takesText = (element) =>
  isEditor(element) ||
  /^(textbox|searchbox|spinbutton)$/.test(roleOf(element)) ||
  fits(element, 'input[type=password], input[role=combobox], textarea');

/**
 * The element at or around `other` that the page has drawn in place of the one aimed at.
 * @param {Aim} aim
 * @param {Element | null} other
 */
function redrawnAs({ element, role, label, row }, other) {
  if (element.isConnected && isRendered(element)) return null;
  return closestWhere(
    other,
    (at) =>
      tagOf(at) === tagOf(element) &&
      kindOf(at) === role &&
      labelOf(at) === label &&
      rowTextOf(at) === row,
  );
}

/**
 * Whether two fields are boxes of one value, which pass the focus on as each is filled.
 * @param {Element} field
 * @param {Element} next
 */
function isNextPart(field, next) {
  if (!(field instanceof HTMLInputElement && next instanceof HTMLInputElement)) return false;
  const isClose = lineage(field)
    .slice(1, 4)
    .some((box) => box !== document.body && holds(box, next));
  const isFull = field.maxLength > 0 && field.value.length >= field.maxLength;
  const areNarrow = Math.max(field.offsetWidth, next.offsetWidth) <= WIDEST_FIELD_PART;
  return isClose && (isFull || areNarrow);
}

/**
 * The element that rightly takes the next key, if that has the focus.
 * @param {Aim} aim
 */
function nextForKeys(aim) {
  const focused = focusedElement();
  if (!focused) return null;
  if (holds(aim.element, focused)) return aim.element;

  // A key on a grid's cell or the like opens an editor, which takes the rest.
  if (!takesText(aim.element) || isNextPart(aim.element, focused)) return focused;
  return redrawnAs(aim, focused);
}

/**
 * Whether a press on an element does nothing of its own, as on a selection's frame.
 * @param {Element} element
 */
const isBlank = (element) =>
  !fits(element, 'iframe, frame, [onclick]') &&
  !closestWhere(element, isControl) &&
  !labelOf(element) &&
  getComputedStyle(element).cursor !== 'pointer';

/**
 * The element that rightly takes a further press, if that is under the pointer.
 * @param {Aim} aim
 * @param {Element | null} hit
 */
function nextForPointer(aim, hit) {
  if (!hit) return null;
  if (reaches(aim.element, hit)) return aim.element;
  // The first click may have opened an editor in its place.
  return redrawnAs(aim, hit) ?? (takesText(hit) || isBlank(hit) ? hit : null);
}

/**
 * Whether a later event of a click or a key would work something other than its element.
 * @param {Event} event
 * @param {Aim} aim
 * @param {string} key
 */
function strays(event, aim, key) {
  const isOtherControl = (/** @type {Element | null} */ at) => {
    const control = closestWhere(at, isControl);
    return !!control && areDisjoint(control, aim.element) && !takesText(control);
  };

  if (event instanceof MouseEvent) {
    // Enter in a field clicks its form's button, with no pointer behind that.
    if (key) return false;
    if (event.target instanceof Element && holds(aim.element, event.target)) return false;
    const hit = elementAt(event.clientX, event.clientY);
    return isOtherControl(hit) && !nextForPointer(aim, hit);
  }
  if (event.type === 'keyup') return false;
  // Enter may move on to the next field. On a button it would be a click.
  return key === 'Enter' ? isOtherControl(focusedElement()) : !nextForKeys(aim);
}

/**
 * Reports where an input's first event landed. Returns whether that was on its element.
 * @param {Event} event
 * @param {Guard} armed
 */
function checkFirst(event, armed) {
  const { token, aim, key } = armed;
  const hit = !!aim && landsOn(event, aim.element);
  emit({ kind: 'guard', token, hit });

  armed.stage = hit ? 'following' : 'missed';
  if (hit) lastHit = { aim, key, wasCutShort: false };
  return hit;
}

/**
 * Returns whether a later event of the same input may pass, and disarms the guard at the last.
 * @param {Event} event
 * @param {Guard} armed
 */
function checkLater(event, { aim, key }) {
  if (['click', 'auxclick', 'keyup'].includes(event.type)) disarm();
  if (!aim || !strays(event, aim, key)) return true;

  if (lastHit) lastHit.wasCutShort = true;
  return false;
}

/**
 * Runs before any of the page's listeners. After a miss it swallows events until it is disarmed.
 * @param {Event} event
 */
function guardEvent(event) {
  if (!guard || !event.isTrusted) return;
  const { stage } = guard;

  // An input's last event may have gone to another document. What begins after it is not guarded.
  const beginsAnother = event.type === 'pointerdown' || (event.type === 'keydown' && guard.key);
  if (stage === 'following' && beginsAnother) return disarm();
  if (event instanceof KeyboardEvent && event.type === 'keydown') guard.key = event.key;

  if (stage === 'waiting') {
    const beginsInput = ['pointerdown', 'keydown', 'beforeinput'].includes(event.type);
    if (!beginsInput || checkFirst(event, guard)) return;
  } else if (stage === 'following' && checkLater(event, guard)) {
    return;
  }
  event.preventDefault();
  event.stopImmediatePropagation();
}

for (const type of [...GUARDED_POINTER, ...GUARDED_KEYS]) listen(type, guardEvent, true);

/**
 * Takes the focus back to a field, with the caret where it was. An editor's caret is the document's
 * selection, and is lost with that.
 * @param {Element} element
 */
function refocus(element) {
  if (!element.isConnected) return null;
  if (!(element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement)) {
    const hasCaret = element.contains(getSelection()?.anchorNode ?? null);
    return hasCaret && takeFocus(element, false) ? element : null;
  }

  // A page may select all of a field's text as it gets the focus.
  const { selectionStart, selectionEnd } = element;
  if (!takeFocus(element, false)) return null;
  if (selectionStart !== null) element.setSelectionRange(selectionStart, selectionEnd);
  return element;
}

/**
 * Arms the guard for the next key of a text. Returns false if no element can rightly take it.
 * @param {number} token
 */
function armForNextKey(token) {
  if (!lastHit || lastHit.wasCutShort) return false;
  const { aim, key } = lastHit;

  // Enter in a text is meant to move on, as to a sheet's next cell.
  const focused = focusedElement();
  const movedOn = key === 'Enter' && focused && (takesText(focused) || !isControl(focused));
  // A frame keeps its focused element while the keys go to another frame.
  if (window !== window.top && !document.hasFocus()) window.focus();
  const next = nextForKeys(aim) ?? (movedOn ? focused : refocus(aim.element));
  if (next) arm(token, next);
  return !!next;
}

/**
 * Arms the guard for a double click's second half. Returns false if something else is there now.
 * @param {number} token
 * @param {[number, number]} point
 */
function armForSecondClick(token, [x, y]) {
  const next = lastHit && nextForPointer(lastHit.aim, elementAt(x, y));
  if (next) arm(token, next);
  return !!next;
}

/** Disarms the guard, and says whether a part of the last input was swallowed. */
function wasCutShort() {
  disarm();
  return !!lastHit?.wasCutShort;
}
