// Waiting until a target is there and can take input, and readying it.

/** Styles change without a mutation, so a wait also looks again this often. */
const LOOK_AGAIN_MS = 30;
/** After a change this recent, the box is compared across a frame before it is trusted. */
const RECENT_CHANGE_MS = 50;
/** Nothing this narrow is there to be seen. */
const TINY_PIXELS = 3;

/**
 * @typedef {'presence' | 'reading' | 'pointer' | 'hover' | 'fill' | 'keys' | 'choice' | 'file'
 *   | 'caret'} Readiness
 * @typedef {'disabled' | 'read_only' | 'covered' | 'out_of_reach' | 'moving' | 'unfocusable'
 *   | 'rewritten'} Obstacle
 */

/**
 * @typedef {object} LocateRequest
 * @property {Query[]} queries In the order of preference.
 * @property {Readiness} readiness
 * @property {number} token What the guard reports under.
 * @property {[number, number] | null} at Where in the element to press.
 * @property {number} wait_ms
 * @property {boolean} sketches Whether the answer is to have a sketch of the window.
 */

/**
 * Returns whether the element has the focus then.
 * @param {Element} element
 * @param {boolean} selectAll
 */
function takeFocus(element, selectAll) {
  // An editor that is a frame's whole body counts as focused there, even while key presses go to
  // another frame.
  const isInOtherFrame = window !== window.top && !document.hasFocus();
  if (isInOtherFrame) window.focus();

  const lacksFocus = isInOtherFrame || !holds(element, focusedElement());
  if (lacksFocus && (element instanceof HTMLElement || element instanceof SVGElement)) {
    element.focus({ preventScroll: true });
    if (isEditor(element) && !selectAll) putCaretInside(element);
  }

  const isField = element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
  if (selectAll && isField) element.select();
  return holds(element, focusedElement());
}

/** @param {number} node */
function leaveField(node) {
  const field = elementOf(node);
  if (field instanceof HTMLElement) field.blur();
}

/**
 * Tells listeners that came after a field got the focus that it has it. Taking the focus away and
 * back would have a page save or check the empty field.
 * @param {number} node
 */
function announceFocus(node) {
  const field = liveElement(node);
  field.dispatchEvent(new FocusEvent('focus'));
  field.dispatchEvent(new FocusEvent('focusin', { bubbles: true, composed: true }));
}

/**
 * Puts the caret at an editor's end, unless it is in the editor already.
 * @param {Element} editor
 */
function putCaretInside(editor) {
  const selection = getSelection();
  if (selection && !editor.contains(selection.anchorNode)) {
    selection.collapse(editor, childNodesOf(editor).length);
  }
}

/**
 * Mirrors `Blocked` in Rust.
 * @param {Element} element
 * @param {Obstacle} obstacle
 * @param {Element | null} [cover]
 */
const blocked = (element, obstacle, cover) => ({
  state: 'blocked',
  obstacle,
  node: numberOf(element),
  is_copy: isKeptFromSight(element),
  cover: cover ? factsOf(cover) : null,
});

/**
 * Some fields are read-only until they get the focus, to keep the browser from filling them.
 * @param {Element} element
 */
function staysReadOnly(element) {
  if (!fits(element, '[readonly]')) return false;
  return !takeFocus(element, false) || fits(element, '[readonly]');
}

/**
 * Whether it is the text area by which an editor that draws its own text takes keys. That lies in a
 * clipped box, inside the surface that a person clicks.
 * @param {Element} element
 */
function isEditorsInput(element) {
  const clip = parentElementOf(element);
  const surface = clip && parentElementOf(clip);
  if (!surface || !fits(element, 'textarea') || clip.clientWidth > TINY_PIXELS) return false;
  return !!reachablePoint(surface, null).point && queryAll(FIELDS, surface).length === 1;
}

/**
 * Whether input gets to an element that a person could not point at, such as a hidden file input.
 * @param {Element} element
 * @param {Readiness} readiness
 */
function needsNoPoint(element, readiness) {
  if (readiness === 'file') return fits(element, '[type=file]');
  if (readiness === 'keys') return holds(element, focusedElement());
  if (readiness === 'fill') return isEditorsInput(element);
  if (readiness !== 'choice') return false;
  // A scripted list shrinks the select that it stands for.
  return fits(element, 'select') && element.getBoundingClientRect().width < TINY_PIXELS;
}

/** @param {Element} element */
async function movesWithinAFrame(element) {
  const before = JSON.stringify(element.getBoundingClientRect());
  await nextFrame();
  const after = JSON.stringify(element.getBoundingClientRect());
  return before !== after || !element.isConnected || isAnimated(element);
}

/**
 * @param {Element} element
 * @param {Readiness} readiness
 */
function controlOf(element, readiness) {
  if (element instanceof HTMLInputElement) return element.type;
  if (isEditor(element)) return 'editor';
  if (readiness === 'keys' && keysOf(element)) return 'keypad';
  if (readiness === 'choice' && isRadioGroup(element)) return 'radio-group';
  return element instanceof HTMLSelectElement ? 'select' : 'other';
}

/**
 * Mirrors `Link` in Rust: the link that a click on an element follows, if it leads to another page.
 * @param {Element} element
 */
function linkAround(element) {
  const link = closestTo(element, 'a');
  if (!link || !hrefOf(link) || link.href === location.href) return null;

  const onlyScrolls = /^#[^/]*$/.test(attribute(link, 'href'));
  return onlyScrolls ? null : { address: link.href.toWellFormed(), label: labelOf(link) };
}

/**
 * Mirrors `ReadyElement` in Rust.
 * @param {Element} element
 * @param {Readiness} readiness
 * @param {Point | null} point
 */
function describeReady(element, readiness, point) {
  const isBeingSet = readiness === 'choice' || readiness === 'fill';
  return {
    state: 'ready',
    node: numberOf(element),
    point: point && [point.x, point.y],
    control: controlOf(element, readiness),
    checked: switchedState(element),
    is_disabled: isDisabled(element),
    is_collection: COLLECTIONS.has(roleOf(element)),
    select: isBeingSet && element instanceof HTMLSelectElement ? describeSelect(element) : null,
    takes_one_character: element instanceof HTMLInputElement && element.maxLength === 1,
    has_inline_handler: element.hasAttribute('onclick'),
    listeners: knownListenersOf(element),
    link: readiness === 'pointer' ? linkAround(element) : null,
    question: readiness === 'pointer' ? questionAround(element) : '',
    field: attribute(element, 'name').toWellFormed(),
    label: readiness === 'presence' || readiness === 'reading' ? '' : labelOf(element),
    origin: location.origin,
    document_age_ms: Math.round(documentAge()),
  };
}

/**
 * Where to press an element: on the part that the person pressed, while it has that.
 * @param {Element} element
 * @param {string | undefined} selector
 * @param {[number, number] | null} at
 */
function pointToPress(element, selector, at) {
  const part = selector && !at ? element.querySelector(selector) : null;
  const reached = part && isRendered(part) && reachablePoint(part, null);
  return reached && reached.point ? reached : reachablePoint(element, at);
}

/**
 * Readies an element for input, or says what keeps it from taking any.
 * @param {Element} element
 * @param {LocateRequest} request
 * @param {Query} query
 */
async function ready(element, { readiness, at, token }, { role, part, caret }) {
  if (role !== 'value') valueReaders.delete(element);
  if (readiness === 'presence' || readiness === 'reading') {
    return describeReady(element, readiness, null);
  }
  if (readiness !== 'hover' && isDisabled(element)) return blocked(element, 'disabled');
  if (readiness === 'fill' && staysReadOnly(element)) return blocked(element, 'read_only');

  /** @type {Point | null} */
  let point = null;
  if (!needsNoPoint(element, readiness)) {
    const place = readiness === 'pointer' && (isEditor(element) || caret?.length) ? caret : null;
    let offset = at;
    if (place) offset = place.length ? offsetOfPlace(element, place) : offsetOfEnd(element, at);
    if (place?.length && !offset) return blocked(element, 'rewritten');

    const reached = pointToPress(element, part, offset);
    point = reached.point;
    if (!point) {
      const cover = coverOf(element);
      return blocked(element, cover ? 'covered' : 'out_of_reach', cover);
    }
    if (isAnimated(element)) return blocked(element, 'moving');

    // Waiting a frame costs more than the rest of a click, so it is done only on a hint of motion.
    const justChanged = changes.inputs > 0 && performance.now() - changes.last < RECENT_CHANGE_MS;
    const usesPointer = ['pointer', 'hover', 'file'].includes(readiness);
    if (usesPointer && (reached.scrolled || justChanged) && (await movesWithinAFrame(element))) {
      return blocked(element, 'moving');
    }
  }

  beginInput(element);
  notePresets();
  if (readiness === 'fill' || readiness === 'keys') {
    const hasFocus = takeFocus(element, readiness === 'fill');
    if (!hasFocus && controlOf(element, readiness) !== 'keypad')
      return blocked(element, 'unfocusable');
  }
  if (readiness === 'pointer') rememberAim(element);
  rememberValues(readiness === 'pointer');
  if (readiness === 'pointer' || readiness === 'keys') noteComplaints();
  if (readiness !== 'hover') arm(token, element);
  return describeReady(element, readiness, point);
}

/**
 * A field or an editor takes a caret by the focus. The page's own words are selected by the pointer.
 * @type {typeof ready}
 */
async function readyForCaret(element, request, query) {
  if (fits(element, 'input, textarea') || isEditor(element)) {
    return ready(element, { ...request, readiness: 'keys' }, query);
  }
  const readied = await ready(element, { ...request, readiness: 'pointer' }, query);
  return 'control' in readied ? { ...readied, control: 'prose', link: null } : readied;
}

/**
 * Mirrors `Located` in Rust.
 * @param {LocateRequest} request
 */
async function locateOnce(request) {
  if (!isParsed()) return { state: 'missing' };

  let count = 0;
  for (const [index, query] of request.queries.entries()) {
    const { found, cached } = lookUp(query);
    if (found.length === 1 || (found.length > 1 && request.readiness === 'presence')) {
      const row = query.row && currentRow(query.row);
      const source = {
        query: index,
        by_selector: cached,
        in_loop_row: !!row && rowHolds(row, found[0]),
      };
      const prepare = request.readiness === 'caret' ? readyForCaret : ready;
      const prepared = await prepare(found[0], request, query);
      const isWanted = request.sketches && prepared.state === 'ready';
      return { ...prepared, ...source, sketch: isWanted ? sketch(found[0]) : null };
    }
    count ||= found.length;
  }
  return count ? { state: 'ambiguous', count } : { state: 'missing' };
}

/** Mirrors `Changes` in Rust. */
const describeChanges = () => ({
  quiet_ms: quietFor(),
  still_ms: stillFor(),
  changed: changes.count > 0 || haveValuesChanged(),
  is_arriving: document.readyState === 'loading',
  is_growing: performance.now() - changes.grewAt < GROWING_WITHIN_MS,
});

/**
 * Waits for the first query that finds its one element ready.
 * @param {LocateRequest} request
 */
async function locate(request) {
  // A look for something else may come between arming the guard and the input.
  if (request.readiness !== 'presence') disarm();

  const deadline = performance.now() + request.wait_ms;
  for (;;) {
    if (request.readiness === 'fill' && isParsed()) await startUpTimersRan();
    passCache.clear();
    const located = await withDecisions(() => locateOnce(request));
    if (located.state === 'ready' || performance.now() >= deadline) {
      return { located, changes: describeChanges() };
    }
    await nextChange(Math.min(LOOK_AGAIN_MS, deadline - performance.now()));
  }
}
