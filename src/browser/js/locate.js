// Waiting until a target is there and can take input, and readying it.

/** Styles change without a mutation, so a wait also looks again this often. */
const LOOK_AGAIN_MS = 30;
/** After a change this recent, the box is compared across a frame before it is trusted. */
const SETTLING_MS = 50;
/** How long a list that was scrolled to its end gets to load more. */
const MORE_WITHIN_MS = 2000;

/** @typedef {'sight' | 'pointer' | 'hover' | 'fill' | 'keys' | 'choice' | 'file'} Need */
/** @typedef {{ x: number, y: number }} Point */
/** @typedef {{ queries: Query[], need: Need, token: number, at: [number, number] | null, wait_ms: number }} Request_ */

/** A point in the viewport at which a press reaches the element. @param {Element} element @param {[number, number] | null} at @returns {Point | null} */
function pointOn(element, at) {
  for (const surface of [element, ...labelsOf(element)]) {
    const whole = surface.getBoundingClientRect();
    if (at) {
      const point = { x: whole.x + at[0], y: whole.y + at[1] };
      return reaches(element, elementAt(point.x, point.y)) ? point : null;
    }
    for (const box of [
      ...surface.getClientRects(),
      ...[...surface.children].map((child) => child.getBoundingClientRect()),
    ].slice(0, 4)) {
      const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
      const [width, height] = [
        Math.min(box.right, innerWidth) - left,
        Math.min(box.bottom, innerHeight) - top,
      ];
      if (width <= 0 || height <= 0) continue;
      for (const [across, down] of [
        [0.5, 0.5],
        [0.15, 0.5],
        [0.85, 0.5],
        [0.5, 0.15],
        [0.5, 0.85],
      ]) {
        const point = { x: left + width * across, y: top + height * down };
        if (reaches(element, elementAt(point.x, point.y))) return point;
      }
    }
  }
  return null;
}

/** Scrolls only if it must, trying other alignments to get out from under a sticky bar. @param {Element} element @param {[number, number] | null} at */
function reachablePoint(element, at) {
  let point = pointOn(element, at);
  if (point) return { point, scrolled: false };
  const surface = isRendered(element) ? element : (labelsOf(element)[0] ?? element);
  for (const block of /** @type {const} */ (['center', 'end', 'start', 'center'])) {
    surface.scrollIntoView({ block, inline: 'nearest', behavior: 'instant' });
    point = pointOn(element, at);
    if (point) break;
  }
  return { point, scrolled: true };
}

/** @param {Element} element */
function isAnimated(element) {
  return document
    .getAnimations()
    .some(
      ({ playState, effect }) =>
        playState === 'running' &&
        effect instanceof KeyframeEffect &&
        effect.getComputedTiming().endTime !== Infinity &&
        !!effect.target &&
        holds(effect.target, element) &&
        effect
          .getKeyframes()
          .some((frame) =>
            Object.keys(frame).some((key) =>
              /transform|translate|scale|^(top|left|right|bottom|margin)|height|width/i.test(key),
            ),
          ),
    );
}

/** What stands between the pointer and an element. @param {Element} element */
function coverOf(element) {
  const box = element.getBoundingClientRect();
  const hit = elementAt(box.x + box.width / 2, box.y + box.height / 2);
  const modal = topModal();
  if (modal && !holds(modal, element)) return modal;
  if (!hit || holds(hit, element)) return null;
  return (
    dialogOf(hit) ??
    lineage(hit)
      .filter(
        (at) => !holds(at, element) && /fixed|absolute|sticky/.test(getComputedStyle(at).position),
      )
      .at(-1) ??
    hit
  );
}

/** @param {Element} element @param {boolean} selectAll */
function takeFocus(element, selectAll) {
  // An editor that is a frame's whole body counts as focused there, even while keys go to another frame.
  const elsewhere = window !== window.top && !document.hasFocus();
  if (elsewhere) window.focus();
  if (
    (elsewhere || !holds(element, focusedElement())) &&
    (element instanceof HTMLElement || element instanceof SVGElement)
  ) {
    element.focus({ preventScroll: true });
    if (isEditor(element) && !selectAll && !element.contains(getSelection()?.anchorNode ?? null))
      getSelection()?.collapse(element, element.childNodes.length);
  }
  if (selectAll && (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement))
    element.select();
  return holds(element, focusedElement());
}

/** @param {Element} element @param {Request_} request */
async function ready(element, { need, at, token }) {
  /** @param {string} why @param {Element | null} [cover] */
  const blocked = (why, cover) => ({
    state: 'blocked',
    why,
    node: numberOf(element),
    cover: cover ? factsOf(cover) : null,
  });
  /** @type {Point | null} */
  let point = null;
  if (need !== 'sight' && need !== 'hover' && isDisabled(element)) return blocked('disabled');
  if (
    need === 'fill' &&
    element.matches('[readonly]') &&
    !(takeFocus(element, false) && !element.matches('[readonly]'))
  )
    return blocked('read-only');
  const direct =
    (need === 'file' && element.matches('[type=file]')) ||
    (need === 'keys' && holds(element, focusedElement())) ||
    (need === 'choice' && element.matches('select') && element.getBoundingClientRect().width < 3);
  if (need !== 'sight' && !direct) {
    const reached = reachablePoint(element, at);
    point = reached.point;
    if (!point) return blocked(coverOf(element) ? 'covered' : 'out of reach', coverOf(element));
    if (isAnimated(element)) return blocked('still moving');
    if (
      ['pointer', 'hover', 'file'].includes(need) &&
      (reached.scrolled || (changes.inputs > 0 && performance.now() - changes.last < SETTLING_MS))
    ) {
      const before = JSON.stringify(element.getBoundingClientRect());
      await nextFrame();
      if (
        before !== JSON.stringify(element.getBoundingClientRect()) ||
        !element.isConnected ||
        isAnimated(element)
      )
        return blocked('still moving');
    }
  }
  if (need !== 'sight') beginInput(element);
  if ((need === 'fill' || need === 'keys') && !takeFocus(element, need === 'fill'))
    return blocked('unable to take the keyboard focus');
  if (need === 'pointer') rememberAim(element);
  if (need === 'pointer' || need === 'keys') noteComplaints();
  if (need !== 'sight' && need !== 'hover') arm(token, element);
  const input = element instanceof HTMLInputElement ? element : null;
  return {
    state: 'ready',
    node: numberOf(element),
    point: point && [point.x, point.y],
    control:
      input?.type ??
      (isEditor(element)
        ? 'editor'
        : need === 'choice' && isRadioGroup(element)
          ? 'radios'
          : element.localName),
    checked: checkedState(element),
    one_character: input?.maxLength === 1,
    inline_handler: element.hasAttribute('onclick'),
    origin: location.origin,
    age_ms: Math.round(performance.now()),
  };
}

/** @param {Request_} request */
async function attempt(request) {
  let count = 0;
  if (!isParsed()) return { state: 'missing' };
  for (const [which, query] of request.queries.entries()) {
    const { found, cached } = lookUp(query);
    if (found.length === 1 || (found.length && request.need === 'sight' && !request.token))
      return { ...(await ready(found[0], request)), which, cached };
    count ||= found.length;
  }
  return count ? { state: 'ambiguous', count } : { state: 'missing' };
}

/** Waits for the first query that finds its one element ready. Token 0 only asks whether any match is on show. @param {Request_} request */
async function locate(request) {
  if (request.token) disarm();
  const deadline = performance.now() + request.wait_ms;
  for (;;) {
    remembered.clear();
    const outcome = await attempt(request);
    if (outcome.state === 'ready' || performance.now() >= deadline)
      return { outcome, quiet_ms: quietFor(), changed: changes.count > 0 };
    await nextChange(Math.min(LOOK_AGAIN_MS, deadline - performance.now()));
  }
}

/** Where a point of a child frame lies in this one, or null if something covers it there. @param {Element} owner @param {[number, number]} point @param {number} token */
async function throughFrame(owner, [x, y], token) {
  for (let tries = 0; tries < 2; tries++) {
    const box = owner.getBoundingClientRect();
    const style = getComputedStyle(owner);
    const scale =
      owner instanceof HTMLElement && owner.offsetWidth ? box.width / owner.offsetWidth : 1;
    const point = [
      box.x + (owner.clientLeft + parseFloat(style.paddingLeft) + x) * scale,
      box.y + (owner.clientTop + parseFloat(style.paddingTop) + y) * scale,
    ];
    if (elementAt(point[0], point[1]) === owner && !isAnimated(owner)) {
      if (token) arm(token, null);
      return point;
    }
    owner.scrollIntoView({ block: 'nearest', behavior: 'instant' });
    scrollBy({ top: owner.getBoundingClientRect().y + y - innerHeight / 2, behavior: 'instant' });
    await nextFrame();
  }
  return null;
}

/** Where a drag ends: a point in an element, if that is in the viewport. Scrolling would move the drag's start. @param {Query} query @param {[number, number] | null} at */
function destinationOf(query, at) {
  const { found } = lookUp(query);
  if (found.length !== 1) return null;
  const box = found[0].getBoundingClientRect();
  const [x, y] = [
    box.x + Math.min(at?.[0] ?? box.width / 2, box.width - 1),
    box.y + Math.min(at?.[1] ?? box.height / 2, box.height - 1),
  ];
  return x >= 0 && y >= 0 && x < innerWidth && y < innerHeight ? [x, y] : null;
}

/** Scrolls a list that draws only the rows in view: to where the target was, then from end to end. @param {Query[]} queries @param {{ selector: string, top: number }} scroll @param {number} ms */
async function seek(queries, scroll, ms) {
  const scrollable = (/** @type {Element} */ box) =>
    box.scrollHeight > 2 * box.clientHeight &&
    box.clientHeight > 80 &&
    /auto|scroll/.test(getComputedStyle(box).overflowY);
  const box = scroll.selector
    ? (queryAll(scroll.selector)[0] ?? queryAll('*').find(scrollable))
    : document.scrollingElement;
  if (!box) return false;
  const deadline = performance.now() + ms;
  const began = box.scrollTop;
  /** @param {number} top */
  async function foundAt(top) {
    box?.scrollTo({ top, behavior: 'instant' });
    await nextFrame();
    await nextFrame();
    return queries.some((query) => lookUp(query).found.length);
  }
  /** At its end, a list may load more. @param {Element} list */
  async function foundAfterMore(list) {
    const [height, until] = [
      list.scrollHeight,
      Math.min(deadline, performance.now() + MORE_WITHIN_MS),
    ];
    if (list.scrollTop + list.clientHeight < height - 2) return false;
    while (list.scrollHeight === height && performance.now() < until)
      await nextChange(LOOK_AGAIN_MS);
    return foundAt(list.scrollTop);
  }
  if (await foundAt(scroll.top)) return true;
  for (
    let top = 0;
    top < box.scrollHeight && performance.now() < deadline;
    top += box.clientHeight * 0.9
  ) {
    if ((await foundAt(top)) || (await foundAfterMore(box))) return true;
  }
  await foundAt(began);
  return false;
}
