// Records presses and drags. A target is described at the press, before the page can react.

/** A hand moves a few pixels during a click. */
const DRAG_PIXELS = 8;
/** A press that lasts longer than this is held on purpose. */
const HELD_MS = 600;
/** Long enough for a page to handle a click and redraw a scripted checkbox. */
const TOGGLE_REDRAW_MS = 40;

/**
 * @typedef {object} PointerPress
 * @property {Element} element
 * @property {number} startedAt
 * @property {{ x: number, y: number }} start
 * @property {{ x: number, y: number }} end Where the pointer was last.
 * @property {boolean} [isDouble] Whether it is the second of a double click.
 * @property {Map<Element, DOMRect> | null} layout The page's boxes as the pointer began to move.
 */

/** @type {PointerPress | null} */
let currentPress = null;
/**
 * The option of a native list that was pressed last. One click on it only chooses it.
 * @type {ReturnType<typeof describeTarget> | null}
 */
let pressedOption = null;

/** @param {Event} event */
const isInToolbar = (event) =>
  event.composedPath().some((node) => node instanceof Element && tagOf(node) === TOOLBAR_TAG);

/**
 * Whether an event is the person's input to the page: not a script's, and not for the toolbar.
 * @param {Event} event
 */
const isPersonsInput = (event) => event.isTrusted && !isInToolbar(event);

/**
 * Whether an element is a field's label. One around a hidden select holds the list that replaces it.
 * @param {Element} element
 */
const standsForField = (element) =>
  element instanceof HTMLLabelElement &&
  !!element.control &&
  (tagOf(element.control) !== 'select' || isRendered(element.control));

/**
 * The control that a press on `hit` is for. An icon stands for its button, a label for its field.
 * @param {Element} hit
 */
function controlPressedAt(hit) {
  const control = closestWhere(hit, (at) => isControl(at) || standsForField(at));
  if (!control) return null;
  if (control instanceof HTMLLabelElement && control.control) {
    return hostToggle(control.control) ?? control.control;
  }

  const role = roleOf(control);
  // What matters in a list is the item, even if that has no role.
  if (role === 'listbox') return null;
  // A scripted select may show its choice in a box that has the role of a textbox.
  if (role === 'textbox' && !fits(control, FIELDS)) {
    return closestWhere(control, (at) => roleOf(at) === 'combobox') ?? control;
  }
  return control;
}

/**
 * The input that `hit` is the frame or the placeholder of, if any.
 * @param {Element} hit
 */
function fieldPressedAt(hit) {
  const nearby = lineage(hit)
    .slice(0, 3)
    .flatMap((wrapper) => [...wrapper.querySelectorAll(FIELDS)].slice(0, 2));

  return nearby.find((field) => {
    if (fits(field, 'select, textarea') || !isRendered(field) || !reaches(field, hit)) return false;
    if (getComputedStyle(hit).cursor === 'text') return true;
    return holds(hit, field) && !tidy(shownText(hit));
  });
}

/**
 * The element around `hit` that only the cursor shows to be clickable: the innermost with a label,
 * or else the outermost.
 * @param {Element} hit
 */
function clickablePressedAt(hit) {
  const isClickable = (/** @type {Element} */ element) =>
    element instanceof HTMLElement &&
    getComputedStyle(element).cursor === 'pointer' &&
    !element.querySelector(CONTROLS);

  const clickable = lineage(hit).slice(0, 5).filter(isClickable);
  return clickable.find((element) => labelOf(element)) ?? clickable.at(-1);
}

/**
 * The grid's cell that shows nothing but this text.
 * @param {Element} text
 */
function gridCellOfText(text) {
  const cell = closestTo(text, '[role=gridcell]');
  const isAll = cell && tidy(shownText(cell)) === tidy(shownText(text));
  return isAll && getComputedStyle(text).cursor === getComputedStyle(cell).cursor ? cell : null;
}

/**
 * CSS for the part of an element that was pressed, if that may do something else than its middle:
 * the arrow that unfolds a tree's item, the cross that closes a tab, a node's port.
 * @param {Element} element
 * @param {Element} hit
 */
function partPressed(element, hit) {
  const isOnePiece = fits(element, 'button, summary, input, select, textarea') || isEditor(element);
  const inside = lineage(hit).slice(0, Math.max(0, lineage(hit).indexOf(element)));
  const part = inside.findLast((at) => !tidy(shownText(at)));
  if (isOnePiece || !part || rootOf(part) !== rootOf(element)) return '';

  const { x, y, width, height } = element.getBoundingClientRect();
  const { left, right, top, bottom } = part.getBoundingClientRect();
  const [across, down] = [x + width / 2, y + height / 2];
  if (left <= across && across <= right && top <= down && down <= bottom) return '';

  const way = inside.slice(inside.indexOf(part)).reverse();
  return [':scope', ...way.map(selectorAmongSiblings)].join(' > ');
}

/**
 * What a person means by pressing on `hit`.
 * @param {Element} hit
 * @returns {Element}
 */
function gestureTarget(hit) {
  const control = controlPressedAt(hit);
  if (control) return control;

  // A press on a web component's text hits the host, though the text is drawn in a control inside.
  const slot = shadowOf(hit)?.querySelector('slot:not([name])');
  if (slot && closestWhere(slot, (at) => isControl(at) || at instanceof HTMLLabelElement)) {
    return gestureTarget(slot);
  }

  const field = fieldPressedAt(hit);
  if (field) return field;
  const drawn = drawnThingAt(hit);
  if (drawn) return drawn;
  if (hasOwnText(hit)) return gridCellOfText(hit) ?? hit;
  if (fits(hit, 'canvas')) return hit;

  // Failing all else, a part of an icon stands for the HTML element around it.
  return clickablePressedAt(hit) ?? closestWhere(hit, (at) => at instanceof HTMLElement) ?? hit;
}

/** @param {MouseEvent | KeyboardEvent} event */
function modifiersOf(event) {
  const modifiers = [];
  if (event.ctrlKey) modifiers.push('Control');
  if (event.altKey) modifiers.push('Alt');
  if (event.metaKey) modifiers.push('Meta');
  if (event.shiftKey) modifiers.push('Shift');
  return modifiers;
}

/**
 * @param {DOMRect} box
 * @param {{ x: number, y: number }} point
 */
const offsetIn = (box, { x, y }) => [Math.round(x - box.x), Math.round(y - box.y)];

/**
 * @param {Element} hit
 * @param {PointerEvent} event
 */
function isOnScrollBar(hit, event) {
  const scrolls = hit.clientWidth > 0 && hit.scrollHeight > hit.clientHeight;
  const x = event.clientX - hit.getBoundingClientRect().x - hit.clientLeft;
  return scrolls && x > hit.clientWidth;
}

/**
 * Describes a pressed element. If the person has just scrolled another box, that is kept as its
 * scroll position: reading to the end of some terms may be what enabled it.
 * @param {Element} element
 */
function describePressed(element) {
  const target = describeTarget(element);

  const box = view.scrolled?.box;
  if (box?.isConnected && box !== document.scrollingElement && !holds(box, element)) {
    target.scroll = { selector: selectorOf(box), top: Math.round(box.scrollTop) };
  }
  return target;
}

/**
 * @param {Element} element
 * @param {Element} hit What is under the pointer.
 * @param {PointerEvent} event
 */
function beginPress(element, hit, event) {
  endPadPress();
  beginGesture(element);

  const padPress = padPressOn(element);
  if (padPress && isSecretKey(padPress)) {
    reportSecretKey(padPress);
    return;
  }
  if (padPress) watchPadPress(padPress);
  const part = partPressed(element, hit);
  reportHovers(part ? hit : element);

  const start = { x: event.clientX, y: event.clientY };
  currentPress = { element, startedAt: event.timeStamp, start, end: start, layout: null };
  report({
    kind: 'press',
    target: describePressed(element),
    button: event.button,
    modifiers: modifiersOf(event),
    at: offsetIn(element.getBoundingClientRect(), start),
    part,
    editor: isEditor(element),
    caret: isEditor(element) ? lastingPlace(element, placeAt(element, start)) : null,
    on_keypad: padPress !== null,
  });

  view.scrolled = null;
  rememberAim(element);
}

/** @param {PointerEvent} event */
function recordPointerDown(event) {
  currentPress = null;
  if (!isPersonsInput(event) || isPicking()) return;
  const hit = elementAt(event.clientX, event.clientY);
  if (!hit || isOnScrollBar(hit, event)) return;

  if (event.pointerType === 'touch' && !event.isPrimary) {
    reportUnrecordable('a gesture with several fingers');
    return;
  }
  if (fits(hit, 'embed, object')) {
    reportUnrecordable('a click inside an embedded viewer');
    return;
  }
  // The back and forward buttons of a mouse are recorded as the navigation that they cause.
  if (event.button > 2) return;

  endTyping();
  const isOption = hit instanceof HTMLOptionElement;
  pressedOption = isOption && fits(hit, LISTED_OPTIONS) ? describeTarget(hit) : null;
  beginPress(isOption ? (closestTo(hit, 'select') ?? hit) : gestureTarget(hit), hit, event);
}

/**
 * Only a mouse event counts clicks. A pointer event does not.
 * @param {MouseEvent} event
 */
function recordDoubleClick(event) {
  if (!currentPress || !event.isTrusted || event.detail !== 2) return;
  currentPress.isDouble = true;
  report(pressedOption ? { kind: 'double_on_option', target: pressedOption } : { kind: 'double' });
}

/** The box of every visible element. */
function measureLayout() {
  const visible = queryAll('body *')
    .slice(0, LARGEST_SNAPSHOT)
    .filter((element) => element.checkVisibility({ visibilityProperty: true }));
  return new Map(visible.map((element) => [element, element.getBoundingClientRect()]));
}

/** @param {MouseEvent} event */
function followPress(event) {
  if (!currentPress || !event.isTrusted) return;
  currentPress.end = { x: event.clientX, y: event.clientY };
  // Sortable lists move under the pointer, so a drag's destination is judged by the layout as the
  // drag began.
  currentPress.layout ??= measureLayout();
}

/**
 * The smallest element that was at the point where a drag ended.
 * @param {PointerPress} drag
 */
function dropTargetOf({ element: dragged, end: { x, y }, layout }) {
  // Nothing is dropped on itself, but a stroke on a canvas begins and ends there.
  const canEndOnItself = fits(dragged, 'canvas');
  let smallest = null;

  for (const [element, box] of layout ?? []) {
    const isUnderPointer = x >= box.left && x < box.right && y >= box.top && y < box.bottom;
    const canBeNamed = element instanceof HTMLElement || nodeLabelOf(element);
    if (!isUnderPointer || !canBeNamed || !element.isConnected) continue;
    if (!canEndOnItself && holds(dragged, element)) continue;
    if (dialogOf(element) !== dialogOf(dragged)) continue;

    // Of two with one size, the later is the inner one.
    const area = box.width * box.height;
    if (!smallest || area <= smallest.area) smallest = { element, box, area };
  }
  return smallest;
}

/**
 * Whether dragging from an element did nothing but select text.
 * @param {Element} element
 */
function onlySelectedText(element) {
  if (getSelection()?.isCollapsed) return false;
  return (
    !closestTo(element, '[draggable=true]') && !isEditor(element) && roleOf(element) !== 'slider'
  );
}

/** @param {PointerPress} drag */
function reportDrag(drag) {
  if (onlySelectedText(drag.element)) {
    report({ kind: 'selected' });
    noteDraggedSelection();
    return;
  }

  const target = dropTargetOf(drag);
  if (target)
    report({ kind: 'drag', to: describe(target.element), at: offsetIn(target.box, drag.end) });
  else reportUnrecordable('a drag that ended outside the page');
}

/**
 * Reports if the press turned out to be more than a click.
 * @param {Event} event
 */
function recordRelease(event) {
  const press = currentPress;
  if (!press || !event.isTrusted) return;
  currentPress = null;
  view.gestureAt = performance.now();

  const { element, start, end } = press;
  const hasMoved = Math.hypot(end.x - start.x, end.y - start.y) >= DRAG_PIXELS;
  const duration = event.timeStamp - press.startedAt;

  // A drag in a native control is recorded by the value that it sets, if any.
  if (hasMoved && !fits(element, 'input, textarea, select')) {
    reportDrag(press);
  } else if (duration > HELD_MS && checkedState(element) === null) {
    report({ kind: 'held', ms: Math.round(duration) });
  } else {
    watchToggle(element);
    if (press.isDouble) noteDoubleClickedWord(element);
    else if (isEditor(element)) reportLineChosen(element, start);
  }
}

/** @param {DragEvent} event */
function recordDrop(event) {
  // A drop with no press in the page came from outside the browser.
  if (event.isTrusted && !currentPress && event.dataTransfer?.files.length) {
    reportUnrecordable('a file dropped onto the page (choose it with the upload button instead)');
  }
}

/**
 * A scripted checkbox fires no event of its own, so look at it once the page has had its turn.
 * @param {Element} element
 */
function watchToggle(element) {
  const before = checkedState(element);
  if (before === null || element instanceof HTMLInputElement) return;

  setTimeout(() => {
    if (checkedState(element) === before) return;
    report({ kind: 'checked', target: describe(element), checked: !before });
  }, TOGGLE_REDRAW_MS);
}

listen('pointerdown', recordPointerDown, true);
listen('mousedown', recordDoubleClick, true);
// During a native drag, drag events come in place of pointer events.
listen('pointermove', followPress, true);
listen('dragover', followPress, true);
listen('pointerup', recordRelease, true);
listen('dragend', recordRelease, true);
listen('drop', recordDrop, true);
