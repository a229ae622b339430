// The guard: the first real event must land on the intended element, or it and the rest are swallowed.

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
  const { height } = field.getBoundingClientRect();
  return (
    lineage(field)
      .slice(1, 4)
      .filter(
        (box) =>
          box.getBoundingClientRect().height < Math.max(height * 2, 72) &&
          [...box.querySelectorAll(FIELDS)].every(
            (other) => holds(field, other) || !isRendered(other),
          ),
      )
      .at(-1) ?? null
  );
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
  if (
    holds(hit, element) &&
    (shadowOf(hit) || (!isControl(element) && getComputedStyle(element).pointerEvents === 'none'))
  )
    return hit !== document.documentElement && hit !== document.body;
  const wrapper = element.matches(FIELDS) && wrapperOf(element);
  return !!wrapper && holds(wrapper, hit);
}

/** @param {Event} event */
function check(event) {
  if (!guard || !event.isTrusted) return;
  if (!guard.missed) {
    if (!['pointerdown', 'keydown', 'beforeinput'].includes(event.type)) return;
    const { element, token } = guard;
    const hit =
      !!element &&
      (event instanceof MouseEvent
        ? reaches(element, elementAt(event.clientX, event.clientY))
        : holds(element, focusedElement()));
    emit({ kind: 'guard', token, hit });
    if (hit) return disarm();
    guard.missed = true;
  }
  event.preventDefault();
  event.stopImmediatePropagation();
}

for (const type of [...GUARDED_POINTER, ...GUARDED_KEYS]) listen(type, check, true);
