// Records presses and drags. A target is described at the press, before the page can react.

/** A hand moves a few pixels during a click. */
const DRAG_PIXELS = 8;
/** A press that lasts longer than this is held on purpose. */
const HELD_MS = 600;

/** The press in progress. @type {{ element: Element, at: number, x: number, y: number, end: [number, number], boxes: Map<Element, DOMRect> | null } | null} */
let press = null;

/** @param {Event} event */
const isInToolbar = (event) =>
  event.composedPath().some((node) => node instanceof Element && node.localName === TOOLBAR_TAG);

/** @param {Event} event */
const isPersonal = (event) => event.isTrusted && !isInToolbar(event);

/** What a person means by pressing on `hit`: an icon climbs to its button, a label or wrapper stands for its field. @param {Element} hit @returns {Element} */
function gestureTarget(hit) {
  const control = closestWhere(
    hit,
    (at) => isControl(at) || (at instanceof HTMLLabelElement && at.control),
  );
  if (control instanceof HTMLLabelElement && control.control)
    return hostToggle(control.control) ?? control.control;
  // A dressed-up select shows its choice in a box that only calls itself a textbox.
  const dressed =
    control &&
    !control.matches(FIELDS) &&
    roleOf(control) === 'textbox' &&
    closestWhere(control, (at) => roleOf(at) === 'combobox');
  if (control && roleOf(control) !== 'listbox') return dressed || control;
  const slotted = shadowOf(hit)?.querySelector('slot:not([name])');
  if (slotted && closestWhere(slotted, (at) => isControl(at) || at instanceof HTMLLabelElement))
    return gestureTarget(slotted);
  const field = lineage(hit)
    .slice(0, 3)
    .flatMap((box) => [...box.querySelectorAll(FIELDS)].slice(0, 2))
    .find(
      (each) =>
        !each.matches('select, textarea') &&
        isRendered(each) &&
        reaches(each, hit) &&
        (getComputedStyle(hit).cursor === 'text' || (holds(hit, each) && !tidy(shownText(hit)))),
    );
  if (field) return field;
  if (hasOwnText(hit) || hit.matches('canvas')) return hit;
  const pointing = lineage(hit)
    .slice(0, 5)
    .filter(
      (at) =>
        at instanceof HTMLElement &&
        getComputedStyle(at).cursor === 'pointer' &&
        !at.querySelector(CONTROLS),
    );
  return (
    pointing.find((at) => labelOf(at)) ??
    pointing.at(-1) ??
    closestWhere(hit, (at) => at instanceof HTMLElement) ??
    hit
  );
}

/** @param {MouseEvent | KeyboardEvent} event */
const modifiersOf = (event) =>
  [
    event.ctrlKey && 'Control',
    event.altKey && 'Alt',
    event.metaKey && 'Meta',
    event.shiftKey && 'Shift',
  ].filter(Boolean);

/** @param {DOMRect} box @param {number} x @param {number} y */
const offsetIn = (box, x, y) => [Math.round(x - box.x), Math.round(y - box.y)];

listen(
  'pointerdown',
  (event) => {
    const hit = isPersonal(event) && !isPicking() && elementAt(event.clientX, event.clientY);
    press = null;
    if (!hit) return;
    // A press on a scroll bar only scrolls.
    const box = hit.getBoundingClientRect();
    if (
      hit.clientWidth &&
      hit.scrollHeight > hit.clientHeight &&
      event.clientX - box.x - hit.clientLeft > hit.clientWidth
    )
      return;
    if (event.pointerType === 'touch' && !event.isPrimary)
      return report({ kind: 'warning', text: 'a gesture with several fingers' });
    if (hit.matches('embed, object'))
      return report({ kind: 'warning', text: 'a click inside an embedded viewer' });
    if (event.button > 2) return;
    flushTyping();
    const element =
      hit instanceof HTMLOptionElement ? (hit.closest('select') ?? hit) : gestureTarget(hit);
    beginGesture(element);
    reportHovers(element);
    press = {
      element,
      at: event.timeStamp,
      x: event.clientX,
      y: event.clientY,
      end: [event.clientX, event.clientY],
      boxes: null,
    };
    const target = describe(element);
    // Scrolling through a box of terms may be what enabled the target.
    const read =
      view.scrolled?.box.isConnected && view.scrolled.box !== document.scrollingElement
        ? view.scrolled.box
        : null;
    if (read && !holds(read, element))
      target.scroll = { selector: selectorOf(read), top: Math.round(read.scrollTop) };
    view.scrolled = null;
    report({
      kind: 'press',
      target,
      button: event.button,
      modifiers: modifiersOf(event),
      at: offsetIn(element.getBoundingClientRect(), event.clientX, event.clientY),
      editor: isEditor(element),
    });
    rememberAim(element);
  },
  true,
);

listen(
  'mousedown',
  (event) => {
    if (press && event.isTrusted && event.detail === 2) report({ kind: 'double' });
  },
  true,
);

/** @param {MouseEvent} event */
function follow(event) {
  if (!press || !event.isTrusted) return;
  press.end = [event.clientX, event.clientY];
  // Sortable lists move under the pointer, so the destination is judged by the layout as the drag began.
  press.boxes ??= new Map(
    queryAll('body *')
      .slice(0, LARGEST_SNAPSHOT)
      .filter((element) => element.checkVisibility({ visibilityProperty: true }))
      .map((element) => [element, element.getBoundingClientRect()]),
  );
}
listen('pointermove', follow, true);
listen('dragover', follow, true);

/** @param {NonNullable<typeof press>} drag */
function reportDrag({ element, x: fromX, y: fromY, end: [x, y], boxes }) {
  const under = [...(boxes ?? [])].filter(
    ([each, box]) =>
      each instanceof HTMLElement &&
      each.isConnected &&
      (element.matches('canvas') || !holds(element, each)) &&
      x >= box.left &&
      x < box.right &&
      y >= box.top &&
      y < box.bottom &&
      dialogOf(each) === dialogOf(element),
  );
  const [destination, box] =
    under
      .sort(([, one], [, other]) => other.width * other.height - one.width * one.height)
      .at(-1) ?? [];
  if (!destination || !box)
    return report({ kind: 'warning', text: 'a drag that ended outside the page' });
  const start = boxes?.get(element);
  const selecting =
    !element.closest('[draggable=true]') &&
    !getSelection()?.isCollapsed &&
    !isEditor(element) &&
    roleOf(element) !== 'slider';
  if (selecting) return report({ kind: 'selected' });
  if (start && destination === element && Math.hypot(x - fromX, y - fromY) < DRAG_PIXELS)
    return undefined;
  return report({ kind: 'drag', to: describe(destination), at: offsetIn(box, x, y) });
}

/** @param {Event} event */
function release(event) {
  if (!press || !event.isTrusted) return;
  const ended = press;
  const { element, x, y, end } = ended;
  press = null;
  view.gestureAt = performance.now();
  if (
    Math.hypot(end[0] - x, end[1] - y) >= DRAG_PIXELS &&
    !element.matches('input, textarea, select')
  )
    reportDrag(ended);
  else if (event.timeStamp - ended.at > HELD_MS && checkedState(element) === null)
    report({ kind: 'held', ms: Math.round(event.timeStamp - ended.at) });
  else watchToggle(element);
}
listen('pointerup', release, true);
listen('dragend', release, true);

listen(
  'drop',
  (event) => {
    if (event.isTrusted && !press && event.dataTransfer?.files.length)
      report({
        kind: 'warning',
        text: 'a file dropped onto the page (choose it with the upload button instead)',
      });
  },
  true,
);

/** A scripted checkbox fires no event of its own, so look at it once the page has had its turn. @param {Element} element */
function watchToggle(element) {
  const before = checkedState(element);
  if (before === null || element instanceof HTMLInputElement) return;
  setTimeout(() => {
    if (checkedState(element) !== before)
      report({ kind: 'checked', target: describe(element), checked: !before });
  }, 40);
}
