// The guard: the first real event must land on the intended element, or it and the rest are
// swallowed. That is what makes it safe to try an input again.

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

/** @type {{ token: number, element: Element | null, missed: boolean } | null} */
let guard = null;

/**
 * With no element, any event is a miss: it was meant for a frame inside this one.
 * @param {number} token
 * @param {Element | null} element
 */
function arm(token, element) {
  guard = { token, element, missed: false };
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
 * Whether pressing on `hit` is pressing on `element`.
 * @param {Element} element
 * @param {Element | null} hit
 */
function reaches(element, hit) {
  if (!hit) return false;
  const control = closestWhere(hit, (at) => at === element || isControl(at));
  if (control === element) return true;

  // Another control, even one inside the target, would take the click for itself.
  if (control && holds(element, hit)) return isEditor(element) || roleOf(element) === 'combobox';
  if (control && !holds(control, element)) return false;
  if (labelsOf(element).some((label) => holds(label, hit))) return true;

  // Text that takes no pointer events, or is slotted, is hit as the box around it.
  const isPassedThrough = () =>
    !isControl(element) && getComputedStyle(element).pointerEvents === 'none';
  if (holds(hit, element) && (shadowOf(hit) || isPassedThrough())) {
    return hit !== document.documentElement && hit !== document.body;
  }

  const wrapper = element.matches(FIELDS) && wrapperOf(element);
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

/**
 * Runs before any of the page's listeners. After a miss it swallows events until it is disarmed.
 * @param {Event} event
 */
function guardEvent(event) {
  if (!guard || !event.isTrusted) return;

  if (!guard.missed) {
    const beginsInput = ['pointerdown', 'keydown', 'beforeinput'].includes(event.type);
    if (!beginsInput) return;

    const hit = landsOn(event, guard.element);
    emit({ kind: 'guard', token: guard.token, hit });
    if (hit) return disarm();
    guard.missed = true;
  }
  event.preventDefault();
  event.stopImmediatePropagation();
}

for (const type of [...GUARDED_POINTER, ...GUARDED_KEYS]) listen(type, guardEvent, true);
