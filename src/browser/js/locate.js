// Waiting until a target is there and can take input, and readying it.

/** Styles change without a mutation, so a wait also looks again this often. */
const LOOK_AGAIN_MS = 30;
/** After a change this recent, the box is compared across a frame before it is trusted. */
const RECENT_CHANGE_MS = 50;
/** How long a list that was scrolled to its end gets to load more. */
const MORE_WITHIN_MS = 2000;

/**
 * @typedef {'presence' | 'reading' | 'pointer' | 'hover' | 'fill' | 'keys' | 'choice' | 'file'
 *   } Readiness
 * @typedef {'disabled' | 'read_only' | 'covered' | 'out_of_reach' | 'moving' | 'unfocusable'
 *   } Obstacle
 */

/**
 * @typedef {object} LocateRequest
 * @property {Query[]} queries In the order of preference.
 * @property {Readiness} readiness
 * @property {number} token What the guard reports under.
 * @property {[number, number] | null} at Where in the element to press.
 * @property {number} wait_ms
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

/**
 * Puts the caret at an editor's end, unless it is in the editor already.
 * @param {Element} editor
 */
function putCaretInside(editor) {
  const selection = getSelection();
  if (selection && !editor.contains(selection.anchorNode)) {
    selection.collapse(editor, editor.childNodes.length);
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
  cover: cover ? factsOf(cover) : null,
});

/**
 * Some fields are read-only until they get the focus, to keep the browser from filling them.
 * @param {Element} element
 */
function staysReadOnly(element) {
  if (!element.matches('[readonly]')) return false;
  return !takeFocus(element, false) || element.matches('[readonly]');
}

/**
 * Whether input gets to an element that a person could not point at, such as a hidden file input.
 * @param {Element} element
 * @param {Readiness} readiness
 */
function needsNoPoint(element, readiness) {
  if (readiness === 'file') return element.matches('[type=file]');
  if (readiness === 'keys') return holds(element, focusedElement());
  if (readiness !== 'choice') return false;
  // A scripted list shrinks the select that it stands for.
  return element.matches('select') && element.getBoundingClientRect().width < 3;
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
  const link = element.closest('a');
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
    checked: checkedState(element),
    select: isBeingSet && element instanceof HTMLSelectElement ? describeSelect(element) : null,
    takes_one_character: element instanceof HTMLInputElement && element.maxLength === 1,
    has_inline_handler: element.hasAttribute('onclick'),
    link: readiness === 'pointer' ? linkAround(element) : null,
    question: readiness === 'pointer' ? questionAround(element) : '',
    field: attribute(element, 'name').toWellFormed(),
    label: readiness === 'presence' || readiness === 'reading' ? '' : labelOf(element),
    origin: location.origin,
    document_age_ms: Math.round(performance.now()),
  };
}

/**
 * Readies an element for input, or says what keeps it from taking any.
 * @param {Element} element
 * @param {LocateRequest} request
 */
async function ready(element, { readiness, at, token }) {
  if (readiness === 'presence' || readiness === 'reading') {
    return describeReady(element, readiness, null);
  }
  if (readiness !== 'hover' && isDisabled(element)) return blocked(element, 'disabled');
  if (readiness === 'fill' && staysReadOnly(element)) return blocked(element, 'read_only');

  /** @type {Point | null} */
  let point = null;
  if (!needsNoPoint(element, readiness)) {
    const reached = reachablePoint(element, at);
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
  if (readiness === 'pointer' || readiness === 'keys') noteComplaints();
  if (readiness !== 'hover') arm(token, element);
  return describeReady(element, readiness, point);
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
        in_loop_row: !!row && holds(row, found[0]),
      };
      return { ...(await ready(found[0], request)), ...source };
    }
    count ||= found.length;
  }
  return count ? { state: 'ambiguous', count } : { state: 'missing' };
}

/** Mirrors `Changes` in Rust. */
const describeChanges = () => ({ quiet_ms: quietFor(), changed: changes.count > 0 });

/**
 * Waits for the first query that finds its one element ready.
 * @param {LocateRequest} request
 */
async function locate(request) {
  // A look for something else may come between arming the guard and the input.
  if (request.readiness !== 'presence') disarm();

  const deadline = performance.now() + request.wait_ms;
  for (;;) {
    passCache.clear();
    const located = await withDecisions(() => locateOnce(request));
    if (located.state === 'ready' || performance.now() >= deadline) {
      return { located, changes: describeChanges() };
    }
    await nextChange(Math.min(LOOK_AGAIN_MS, deadline - performance.now()));
  }
}

/**
 * The box that was scrolled at recording, or else the first long list that scrolls.
 * @param {string} selector Empty for the page.
 */
function scrolledBox(selector) {
  const isLongList = (/** @type {Element} */ box) =>
    box.scrollHeight > 2 * box.clientHeight &&
    box.clientHeight > 80 &&
    /auto|scroll/.test(getComputedStyle(box).overflowY);

  if (!selector) return document.scrollingElement;
  return queryAll(selector)[0] ?? queryAll('*').find(isLongList);
}

/**
 * @param {Element} box
 * @param {number} top
 * @param {Query[]} queries
 */
async function isFoundAt(box, top, queries) {
  box.scrollTo({ top, behavior: 'instant' });
  // The page hears of the scroll in one frame, and draws its rows in the next.
  await nextFrame();
  await nextFrame();
  return withDecisions(() => queries.some((query) => lookUp(query).found.length));
}

/**
 * @param {Element} box
 * @param {number} deadline
 */
async function waitForMoreRows(box, deadline) {
  const height = box.scrollHeight;
  const until = Math.min(deadline, performance.now() + MORE_WITHIN_MS);
  while (box.scrollHeight === height && performance.now() < until) await nextChange(LOOK_AGAIN_MS);
}

/**
 * Scrolls a list that draws only the rows in view: to where the target was, then from end to end.
 * @param {Query[]} queries
 * @param {{ selector: string, top: number }} scroll
 * @param {number} ms
 */
async function scrollToFind(queries, scroll, ms) {
  const box = scrolledBox(scroll.selector);
  if (!box) return false;
  const deadline = performance.now() + ms;
  const start = box.scrollTop;
  if (await isFoundAt(box, scroll.top, queries)) return true;

  let top = 0;
  while (top < box.scrollHeight && performance.now() < deadline) {
    if (await isFoundAt(box, top, queries)) return true;

    const isAtEnd = box.scrollTop + box.clientHeight >= box.scrollHeight - 2;
    if (isAtEnd) {
      await waitForMoreRows(box, deadline);
      if (await isFoundAt(box, box.scrollTop, queries)) return true;
    }
    // The views overlap, so that no row falls between two.
    top += box.clientHeight * 0.9;
  }

  await isFoundAt(box, start, queries);
  return false;
}
