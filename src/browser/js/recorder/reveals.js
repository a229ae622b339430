// What came into view since the last gesture, and whether a hover brought it.

const WATCHED = `${CONTROLS}, h1, h2, h3, [role=heading], [role=status], [role=alert], output, p, span, li, td, div:not(:has(*))`;
/** A menu opens within this long of the pointer's arrival, on a busy machine too. */
const HOVER_DELAY_MS = 1500;
/** A change this soon after a gesture is the gesture's own doing. */
const AT_ONCE_MS = 150;
/** A timer that typing sets is a debounce if it is about this long. A longer one is a time-out, and a shorter one is rendering. */
const DEBOUNCE_MS = { least: 100, most: 1000 };

const view = {
  /** What was on show at the last look, with the heading's words. @type {Map<Element, string>} */
  shown: new Map(),
  /** What has come since the last gesture, and when. @type {Map<Element, number>} */
  appeared: new Map(),
  /** For what a change of the markup brought: how long after its cause. @type {WeakMap<Element, number>} */
  lateness: new WeakMap(),
  /** The longest debounce that the gesture has set going. */
  debounce: 0,
  /** The last box that the person scrolled since the gesture, and when. @type {{ box: Element, at: number } | null} */
  scrolled: null,
  /** @type {WeakMap<Element, Element>} */
  revealedBy: new WeakMap(),
  /** @type {{ element: Element, at: number } | null} */
  hovered: null,
  gestureAt: -Infinity,
  changedAtOnce: false,
  timer: 0,
  /** Whether more than the pointer has moved since the last look. */
  stale: true,
};

/** Whether hovering over `trigger` could be what shows `element`. @param {Element} trigger @param {Element} element */
function couldReveal(trigger, element) {
  if (holds(element, trigger) || trigger.getBoundingClientRect().height > 200) return false;
  const family = [
    rowOf(trigger),
    ...lineage(closestWhere(trigger, (at) => view.shown.has(at))).slice(0, 3),
  ].some(
    (at) =>
      at && at.getBoundingClientRect().height < 300 && at !== document.body && holds(at, element),
  );
  const floating = closestWhere(element, (at) =>
    /absolute|fixed/.test(getComputedStyle(at).position),
  );
  if (family || !floating || dialogOf(element) !== dialogOf(trigger)) return family;
  const [from, to] = [trigger.getBoundingClientRect(), floating.getBoundingClientRect()];
  const gap = Math.max(
    from.left - to.right,
    to.left - from.right,
    from.top - to.bottom,
    to.top - from.bottom,
  );
  return gap > -8 && gap < 24;
}

/** The part of the page that styles for a hovered element can show or hide. @param {Element} element */
const reachOf = (element) =>
  lineage(element)
    .filter((at) => at.getBoundingClientRect().height < 300)
    .at(-1) ?? element;

/** Lists the page's parts now, so that the next gesture need not. */
function takeInventory() {
  if (lasting.get(pageRoots)?.length === rootsIn(document).length && pageRoots()[0] === document)
    return;
  lasting.clear();
  for (const list of [
    pageRoots,
    pageControls,
    controlsByRole,
    wordsOfControls,
    pageInputs,
    possibleComplaints,
  ])
    lasting.set(list, list());
  for (const root of pageRoots()) if (!(root instanceof Element)) watchRoot(root);
}

/** Looks at the whole page, or at what is inside `top`. @param {Element} [top] */
function look(top) {
  remembered.clear();
  if (!top) takeInventory();
  view.stale &&= !!top;
  const now = performance.now();
  const { hovered } = view;
  const hovering =
    hovered &&
    hovered.at > view.gestureAt &&
    now - hovered.at < HOVER_DELAY_MS &&
    hovered.element.isConnected
      ? hovered.element
      : null;
  const shown = new Map();
  const unprompted =
    changes.last > view.gestureAt &&
    changes.last - (view.scrolled?.at ?? -Infinity) > DEBOUNCE_MS.most;
  const lateness = unprompted ? Math.round(latenessOf(changes.last)) : 0;
  const watched = queryAll(WATCHED, top);
  for (const element of watched) {
    if (!element.checkVisibility({ visibilityProperty: true, opacityProperty: true })) continue;
    const words =
      element.childElementCount > 2 ? '' : (element.textContent ?? '').slice(0, LONGEST_LABEL);
    shown.set(element, words);
    if (view.shown.get(element) === words) continue;
    if (hovering && !view.shown.has(element) && couldReveal(hovering, element)) {
      view.revealedBy.set(element, hovering);
    } else {
      view.revealedBy.delete(element);
      view.appeared.set(element, now);
      view.lateness.set(element, lateness);
    }
  }
  if (!top) view.shown = shown;
  for (const element of top ? watched : []) {
    const words = shown.get(element);
    if (words === undefined) view.shown.delete(element);
    else view.shown.set(element, words);
  }
}

/** Tells Rust what the last gesture has brought into view so far. With `hurried`, an unchanged page is looked at only under the pointer. */
function reportView(hurried = false) {
  clearTimeout(view.timer);
  view.timer = 0;
  if (view.stale || !hurried) look();
  else if (view.hovered) look(reachOf(view.hovered.element));
  const fresh = [...view.appeared.keys()].filter(
    (element) =>
      view.shown.has(element) &&
      !element.closest('[contenteditable], [role=tooltip]') &&
      (changes.tallies.get(element)?.times ?? 0) < RESTLESS_AFTER,
  );
  const worthy = (/** @type {Element} */ element) =>
    (isControl(element) || standsAlone(element)) && element.getBoundingClientRect().height > 2;
  const first = (/** @type {string} */ selector) =>
    fresh
      .filter((element) => element.matches(selector))
      .slice(0, 20)
      .filter(worthy)
      .slice(0, 3);
  const chosen = new Set(
    [
      'h1',
      'h2, h3, [role=heading]',
      '[role=status], [role=alert], output',
      '[role=option]',
      '*',
    ].flatMap(first),
  );
  const cameAt = (/** @type {Element} */ element) => view.appeared.get(element) ?? 0;
  const [last] = fresh.toSorted((one, other) => cameAt(other) - cameAt(one));
  report({
    kind: 'seen',
    debounce_ms: view.debounce,
    last: last
      ? {
          late_ms: view.lateness.get(last) ?? 0,
          ago_ms: Math.round(performance.now() - cameAt(last)),
        }
      : null,
    changed: view.changedAtOnce,
    complained: signs().complaints.length > 0,
    appeared: [...chosen].map((element) => ({
      role: kindOf(element),
      label: labelOf(element),
      ago_ms: Math.round(performance.now() - cameAt(element)),
    })),
  });
}

/** Closes the account of the last gesture and opens one for the next. @param {Element | null} target */
function beginGesture(target) {
  // A shadow root can be attached with no sign of a change.
  if (target && !pageRoots().includes(rootOf(target))) view.stale = true;
  reportView(true);
  noteSecretFields();
  view.appeared.clear();
  view.debounce = 0;
  noteComplaints();
  continueGesture(target);
  // Focus and `:checked` can show things with no change to the markup.
  lookSoon();
}

/** More of the same gesture, such as the next letter. @param {Element | null} target */
function continueGesture(target) {
  view.gestureAt = performance.now();
  view.changedAtOnce = false;
  beginInput(target);
}

/** Reports the hovers that revealed an element, outermost first. @param {Element} element */
function reportHovers(element) {
  /** @type {Element[]} */
  const chain = [];
  for (let at = element; chain.length < 5;) {
    const revealed = closestWhere(at, (each) => view.revealedBy.has(each));
    const trigger = revealed && view.revealedBy.get(revealed);
    if (!revealed || !trigger || chain.includes(trigger) || !trigger.isConnected) break;
    chain.unshift(trigger);
    at = trigger;
  }
  for (const trigger of chain) {
    const row = rowOf(trigger);
    const whole =
      row && rowKind(row) !== 'list' && holds(row, element) && !closestWhere(trigger, isControl);
    report({ kind: 'hover', target: describe(whole ? row : gestureTarget(trigger)) });
  }
  view.revealedBy = new WeakMap();
}

function lookSoon() {
  view.timer ||= setTimeout(() => {
    reportView();
    noteSecretFields();
    if (possibleHosts().length) emit({ kind: 'hosts' });
  }, 80);
}

changes.listeners.add(() => {
  lasting.clear();
  view.stale = true;
  if (changes.count && performance.now() - view.gestureAt < AT_ONCE_MS) view.changedAtOnce = true;
  lookSoon();
});

listen(
  'pointerover',
  (event) => {
    const element =
      event.isTrusted &&
      !event.buttons &&
      closestWhere(
        elementAt(event.clientX, event.clientY),
        (at) => view.shown.has(at) || hasOwnText(at),
      );
    if (!element || element === view.hovered?.element) return;
    // The browser also sends this when the page moves under a resting pointer.
    if (view.hovered && event.screenX === restingAt[0] && event.screenY === restingAt[1]) return;
    view.hovered = { element, at: performance.now() };
    lookSoon();
  },
  true,
);

listen(
  'retread-timer',
  (event) => {
    const delay = Number(Reflect.get(event, 'detail'));
    if (delay >= DEBOUNCE_MS.least && delay <= DEBOUNCE_MS.most)
      view.debounce = Math.max(view.debounce, Math.round(delay));
    lookSoon();
  },
  true,
);

listen(
  'scroll',
  ({ target }) => {
    const box = target instanceof Element ? target : document.scrollingElement;
    if (box) view.scrolled = { box, at: performance.now() };
  },
  true,
);

/** Where the pointer last was. */
let restingAt = [NaN, NaN];
listen(
  'pointermove',
  (event) => {
    restingAt = [event.screenX, event.screenY];
  },
  true,
);
for (const type of ['transitionend', 'animationend']) listen(type, lookSoon, true);
listen('DOMContentLoaded', () => {
  look();
  if (possibleHosts().length) emit({ kind: 'hosts' });
});
