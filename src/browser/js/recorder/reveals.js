// What came into view since the last gesture, and whether a hover brought it.
//
// The page is scanned soon after anything that could change what is visible, and compared with the
// scan before. What is new is either the last gesture's effect, or was revealed by the element
// under the pointer. A hover becomes a step only if the person goes on to press what it revealed.

/** The elements whose appearing is noticed. */
const WATCHED =
  `${CONTROLS}, h1, h2, h3, [role=heading], [role=status], [role=alert], output, ` +
  'p, span, li, td, div:not(:has(*))';
/** A few new elements of each of these kinds are reported, in this order. */
const REPORTED_KINDS = [
  'h1',
  'h2, h3, [role=heading]',
  '[role=status], [role=alert], output',
  '[role=option]',
  '*',
];
const REPORTED_PER_KIND = 3;
const EXAMINED_PER_KIND = 20;

/** A menu opens within this long of the pointer's arrival, on a busy machine too. */
const HOVER_DELAY_MS = 1500;
/** A change this soon after a gesture is the gesture's own doing. */
const AT_ONCE_MS = 150;
/** A scan waits this long, so that a burst of changes costs only one. */
const SCAN_DELAY_MS = 80;
/**
 * A timer that typing sets is a debounce if it is about this long. A longer one is a time-out, and
 * a shorter one is rendering.
 */
const DEBOUNCE_MS = { least: 100, most: 1000 };

/** Anything taller is a part of the layout, which the pointer merely crosses. */
const TALLEST_HOVER_TRIGGER = 200;
/** A hover's styles are taken to reach only within a wrapper that is less tall than this. */
const HOVER_WRAPPER_HEIGHT = 300;
/** The pixels between a trigger and a menu that it opens. Below zero, they overlap. */
const MENU_GAP = { least: -8, most: 24 };
const MOST_NESTED_HOVERS = 5;
/** A box that is set this far before or above its parent is meant to be out of sight. */
const PARKED_PIXELS = 900;

const view = {
  /**
   * What was visible at the last scan, each with the start of its text.
   * @type {Map<Element, string>}
   */
  shown: new Map(),
  /** Whether more than the pointer has moved since the last scan of the whole page. */
  stale: true,
  /** When that scan ended. */
  scannedAt: -Infinity,
  /** The timer for the next scan, or 0. */
  scanTimer: 0,

  /** When the last gesture had its latest input. */
  gestureAt: -Infinity,
  /** When the page's listeners were done with its start, or with the last input. */
  listenersEndedAt: -Infinity,
  /** When the page last changed other than in those listeners, however long they took. */
  unpromptedAt: -Infinity,
  /**
   * When its target came into view, if that was since the gesture before it.
   * @type {number | null}
   */
  targetCameAt: null,
  /** Whether the page changed at once after that. */
  changedAtOnce: false,
  /** The longest debounce that the gesture has set going. */
  debounce: 0,
  /**
   * What has appeared or changed its text since the gesture, and when.
   * @type {Map<Element, number>}
   */
  appeared: new Map(),
  /**
   * For each of those, how long after its cause it came.
   * @type {WeakMap<Element, number>}
   */
  lateness: new WeakMap(),
  /**
   * The last box that was scrolled since the last press, and when.
   * @type {{ box: Element, at: number } | null}
   */
  scrolled: null,

  /** Where on the screen the pointer last was. */
  pointer: { x: NaN, y: NaN },
  /**
   * The element under the pointer, and since when.
   * @type {{ element: Element, at: number } | null}
   */
  hovered: null,
  /**
   * For what a hover revealed: the element that was hovered over.
   * @type {WeakMap<Element, Element>}
   */
  revealedBy: new WeakMap(),
};

/**
 * Whether a person may point at it on purpose though it shows no words: an icon, or a transparent
 * control that lies over its label.
 * @param {Element} element
 */
const invitesPointer = (element) => isControl(element) || fits(element, 'svg, img');

/** @param {Element} element */
const isSmallWrapper = (element) => element.getBoundingClientRect().height < HOVER_WRAPPER_HEIGHT;

/**
 * Whether `element` is in the row or a small wrapper of `trigger`, where `:hover` could show it.
 * @param {Element} trigger
 * @param {Element} element
 */
function sharesHoverWrapper(trigger, element) {
  const watched = closestWhere(trigger, (at) => view.shown.has(at) || invitesPointer(at));
  const wrappers = [rowOf(trigger), ...lineage(watched).slice(0, 3)];
  return wrappers.some(
    (wrapper) =>
      wrapper && isSmallWrapper(wrapper) && wrapper !== document.body && holds(wrapper, element),
  );
}

/**
 * Whether `element` is in a positioned box right beside `trigger`, as a script's menu is.
 * @param {Element} trigger
 * @param {Element} element
 */
function floatsBeside(trigger, element) {
  const floating = closestWhere(element, (at) =>
    /absolute|fixed/.test(getComputedStyle(at).position),
  );
  if (!floating || dialogOf(element) !== dialogOf(trigger)) return false;

  const from = trigger.getBoundingClientRect();
  const to = floating.getBoundingClientRect();
  const gap = Math.max(
    from.left - to.right,
    to.left - from.right,
    from.top - to.bottom,
    to.top - from.bottom,
  );
  return gap > MENU_GAP.least && gap < MENU_GAP.most;
}

/**
 * Whether hovering over `trigger` could be what shows `element`.
 * @param {Element} trigger
 * @param {Element} element
 */
function couldReveal(trigger, element) {
  if (holds(element, trigger)) return false;
  if (trigger.getBoundingClientRect().height > TALLEST_HOVER_TRIGGER) return false;
  return sharesHoverWrapper(trigger, element) || floatsBeside(trigger, element);
}

/**
 * The part of the page that styles for a hovered element can show or hide.
 * @param {Element} element
 */
const hoverReachOf = (element) => lineage(element).findLast(isSmallWrapper) ?? element;

/** Lists the page's parts ahead of time, so that the next gesture is not held up by that. */
function cachePageLists() {
  // Neither a new shadow root nor a popup's new document is announced by a mutation.
  const hasSameRoots = pageCache.get(pageRoots)?.length === rootsIn(document).length;
  if (hasSameRoots && pageRoots()[0] === document) return;

  pageCache.clear();
  const lists = [
    pageRoots,
    pageControls,
    controlsByRole,
    wordsOfControls,
    pageInputs,
    possibleComplaints,
  ];
  for (const list of lists) pageCache.set(list, list());

  for (const root of pageRoots()) {
    if (!(root instanceof Element)) watchRoot(root);
  }
}

/**
 * The element under the pointer, if the pointer came there since the last gesture, and lately.
 * @param {number} now
 */
function freshlyHovered(now) {
  if (!view.hovered) return null;
  const { element, at } = view.hovered;
  const isFresh = at > view.gestureAt && now - at < HOVER_DELAY_MS;
  return isFresh && element.isConnected ? element : null;
}

/**
 * How late the page's last unprompted change was. It is 0 if that came before the gesture or from
 * scrolling, or if a scan has seen it already: what appears after that was brought by styles.
 */
function latenessOfLastChange() {
  const at = view.unpromptedAt;
  const sinceScroll = at - (view.scrolled?.at ?? -Infinity);
  const mayBeTimed =
    at > Math.max(view.gestureAt, view.scannedAt) && sinceScroll > DEBOUNCE_MS.most;
  return mayBeTimed ? Math.round(latenessOf(at)) : 0;
}

/**
 * Whether a box is kept outside the page, as some menus are until the pointer comes. Unlike its
 * place in the viewport, this does not change with scrolling.
 * @type {(element: Element) => boolean}
 */
const isParked = perPass((element) => {
  const parent = parentOf(element);
  if (parent && isParked(parent)) return true;
  if (!(element instanceof HTMLElement)) return false;
  return element.offsetLeft < -PARKED_PIXELS || element.offsetTop < -PARKED_PIXELS;
});

/**
 * Whether a person can see an element. A parked message still counts, since it is there to be read
 * out, and may be all that a step brings.
 * @param {Element} element
 */
function isInSight(element) {
  if (!element.checkVisibility({ visibilityProperty: true, opacityProperty: true })) return false;
  if (!isParked(element) || !fits(element, CONTROLS)) return true;

  // A carousel's track starts far outside the page too, and reaches into it.
  const { right, bottom } = element.getBoundingClientRect();
  return right > 0 && bottom > 0;
}

/**
 * Notes which of these elements are new since the last scan, or have a new text.
 * @param {Element[]} elements
 * @returns {Map<Element, string>} The visible ones, each with the start of its text.
 */
function noteAppearances(elements) {
  const now = performance.now();
  const trigger = freshlyHovered(now);
  const lateness = latenessOfLastChange();
  const shown = new Map();

  for (const element of elements) {
    if (!isInSight(element)) continue;

    // A container's text is compared in its children.
    const isContainer = element.childElementCount > 2;
    const text = isContainer ? '' : rawTextOf(element).slice(0, LONGEST_LABEL);
    shown.set(element, text);
    if (view.shown.get(element) === text) continue;

    if (trigger && !view.shown.has(element) && couldReveal(trigger, element)) {
      view.revealedBy.set(element, trigger);
    } else {
      view.revealedBy.delete(element);
      view.appeared.set(element, now);
      view.lateness.set(element, lateness);
    }
  }
  return shown;
}

function scanPage() {
  passCache.clear();
  cachePageLists();
  view.stale = false;
  view.shown = noteAppearances(queryAll(WATCHED));
  view.scannedAt = performance.now();
}

/** @param {Element} top */
function scanInside(top) {
  passCache.clear();
  const elements = queryAll(WATCHED, top);
  const shown = noteAppearances(elements);

  for (const element of elements) {
    const text = shown.get(element);
    if (text === undefined) view.shown.delete(element);
    else view.shown.set(element, text);
  }
}

function cancelScan() {
  clearTimeout(view.scanTimer);
  view.scanTimer = 0;
}

/**
 * The few of the new elements that a replay could best wait for.
 * @param {Element[]} fresh
 */
function mostTelling(fresh) {
  const couldBeTarget = (/** @type {Element} */ element) =>
    (isControl(element) || standsAlone(element)) && element.getBoundingClientRect().height > 2;

  const chosen = REPORTED_KINDS.flatMap((selector) =>
    fresh
      .filter((element) => fits(element, selector))
      .slice(0, EXAMINED_PER_KIND)
      .filter(couldBeTarget)
      .slice(0, REPORTED_PER_KIND),
  );
  return [...new Set(chosen)];
}

/** Tells Rust what the last gesture has brought into view, as of the last scan. */
function reportAppearances() {
  const fresh = [...view.appeared.keys()].filter(
    (element) =>
      view.shown.has(element) &&
      !closestTo(element, '[contenteditable], [role=tooltip]') &&
      !isTicker(element),
  );
  const telling = mostTelling(fresh);

  const cameAt = (/** @type {Element} */ element) => view.appeared.get(element) ?? 0;
  const msAgo = (/** @type {Element} */ element) => Math.round(performance.now() - cameAt(element));
  const [latest] = fresh.toSorted((one, other) => cameAt(other) - cameAt(one));

  report({
    kind: 'seen',
    debounce_ms: view.debounce,
    last: latest ? { late_ms: view.lateness.get(latest) ?? 0, ago_ms: msAgo(latest) } : null,
    changed: view.changedAtOnce,
    status: pageStatus(),
    appeared: telling.map((element) => ({
      role: kindOf(element),
      label: labelOf(element),
      ago_ms: msAgo(element),
    })),
  });
}

function scanAndReport() {
  cancelScan();
  scanPage();
  reportAppearances();
}

/** Asks Rust to look for closed shadow roots, if the page may have any that are not known yet. */
function reportPossibleHosts() {
  if (possibleHosts().length) emit({ kind: 'hosts' });
}

function scanSoon() {
  view.scanTimer ||= setTimeout(() => {
    scanAndReport();
    noteSecretFields();
    reportPossibleHosts();
  }, SCAN_DELAY_MS);
}

/** Tells what the controls hold, for the write that may be about to follow. */
const reportForm = () => report({ kind: 'form', ...formState() });
listen('change', reportForm, true);

/**
 * Makes the final report on the last gesture, and starts afresh for the next.
 * @param {Element | null} target
 */
function beginGesture(target) {
  forgetClassesOfLastGesture();
  reportRewriting();
  // A shadow root can be attached with no mutation.
  if (target && !pageRoots().includes(rootOf(target))) view.stale = true;

  // The person's input is waiting, so an unchanged page is scanned only around the pointer.
  cancelScan();
  if (view.stale) scanPage();
  else if (view.hovered) scanInside(hoverReachOf(view.hovered.element));
  reportAppearances();

  noteSecretFields();
  const fresh = closestWhere(target, (at) => view.appeared.has(at) && !isTicker(at));
  view.targetCameAt = fresh && (view.appeared.get(fresh) ?? null);
  view.appeared.clear();
  view.debounce = 0;
  noteComplaints();
  reportForm();
  continueGesture(target);

  // Focus and `:checked` can show things with no change to the markup.
  scanSoon();
}

/**
 * Describes the target of the gesture that has just begun.
 * @param {Element} element
 */
function describeTarget(element) {
  const { targetCameAt } = view;
  return {
    ...describe(element),
    came_ms_ago: targetCameAt && Math.round(performance.now() - targetCameAt),
    page_name: pageName(),
  };
}

/** What the page calls itself: its main heading, or else its title. */
function pageName() {
  const heading = [...document.querySelectorAll('h1')].findLast(isRendered);
  return cut((heading && labelOf(heading)) || tidy(document.title), LONGEST_HEADING);
}

/** Whether the gesture has brought up something outside of an element, such as suggestions. */
function hasRaisedSomething(/** @type {Element} */ element) {
  if (view.stale) scanPage();
  return [...view.appeared.keys()].some(
    (other) => view.shown.has(other) && areDisjoint(other, element) && !isTicker(other),
  );
}

/**
 * Notes more of the same gesture, such as the next letter.
 * @param {Element | null} target
 */
function continueGesture(target) {
  view.gestureAt = performance.now();
  view.changedAtOnce = false;
  beginInput(target);
}

/**
 * The elements that were hovered over to reveal this one, outermost first.
 * @param {Element} element
 */
function hoverTriggersOf(element) {
  /** @type {Element[]} */
  const triggers = [];
  while (triggers.length < MOST_NESTED_HOVERS) {
    const revealed = closestWhere(triggers[0] ?? element, (at) => view.revealedBy.has(at));
    const trigger = revealed && view.revealedBy.get(revealed);
    if (!trigger?.isConnected || triggers.includes(trigger)) break;
    triggers.unshift(trigger);
  }
  return triggers;
}

/**
 * Reports the hovers that revealed an element.
 * @param {Element} element
 */
function reportHovers(element) {
  for (const trigger of hoverTriggersOf(element)) {
    // Where a row shows its buttons on hover, it is chance which of its cells the pointer entered.
    const row = rowOf(trigger);
    const isRowHover =
      row && rowKind(row) !== 'list' && holds(row, element) && !closestWhere(trigger, isControl);
    report({ kind: 'hover', target: describe(isRowHover ? row : gestureTarget(trigger)) });
  }
  view.revealedBy = new WeakMap();
}

function noteViewChanged() {
  pageCache.clear();
  view.stale = true;
  if (changes.last > view.listenersEndedAt) view.unpromptedAt = changes.last;
  if (changes.count && performance.now() - view.gestureAt < AT_ONCE_MS) view.changedAtOnce = true;
  scanSoon();
}

/** @param {PointerEvent} event */
function noteHover(event) {
  if (!event.isTrusted || event.buttons) return;
  // The browser also sends this event when the page moves under a resting pointer.
  const isResting = event.screenX === view.pointer.x && event.screenY === view.pointer.y;
  if (view.hovered && isResting) return;

  const hit = elementAt(event.clientX, event.clientY);
  const element =
    closestWhere(hit, (at) => view.shown.has(at) || hasOwnText(at) || isControl(at)) ??
    closestWhere(hit, invitesPointer);
  if (!element || element === view.hovered?.element) return;

  view.hovered = { element, at: performance.now() };
  scanSoon();
}

/** @param {PointerEvent} event */
function notePointerPosition(event) {
  view.pointer = { x: event.screenX, y: event.screenY };
}

/**
 * Takes in a timer that `probes.js` saw.
 * @param {Event} event
 */
function noteTypingTimer(event) {
  const delay = Number(Reflect.get(event, 'detail'));
  if (delay >= DEBOUNCE_MS.least && delay <= DEBOUNCE_MS.most) {
    view.debounce = Math.max(view.debounce, Math.round(delay));
  }
  scanSoon();
}

/** @param {Event} event */
function noteScrolledBox({ target }) {
  const box = target instanceof Element ? target : document.scrollingElement;
  if (box) view.scrolled = { box, at: performance.now() };
}

/**
 * A task of the highest priority runs after the event's own, and before any timer.
 * @param {Event} event
 */
function noteEndOfListeners(event) {
  if (!event.isTrusted) return;
  view.listenersEndedAt = Infinity;
  function note() {
    view.listenersEndedAt = performance.now();
    // The next scan would put what a page draws as it starts down to any timer that ran meanwhile.
    if (event.type === 'DOMContentLoaded' && view.stale) scanPage();
  }
  void Reflect.get(globalThis, 'scheduler').postTask(note, { priority: 'user-blocking' });
}

changes.listeners.add(noteViewChanged);
for (const type of [...TIMER_SETTING_EVENTS, 'pointerover']) listen(type, noteEndOfListeners, true);
listen('pointerover', noteHover, true);
listen('retread-timer', noteTypingTimer, true);
listen('scroll', noteScrolledBox, true);
listen('pointermove', notePointerPosition, true);
listen('transitionend', scanSoon, true);
listen('animationend', scanSoon, true);
listen('DOMContentLoaded', () => {
  scanPage();
  reportForm();
  reportPossibleHosts();
});
