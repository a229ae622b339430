// Where the pointer can reach an element.

/** @typedef {{ x: number, y: number }} Point */

/**
 * A point in the viewport at which a press reaches the element.
 * @param {Element} element
 * @param {[number, number] | null} at
 * @returns {Point | null}
 */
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

/**
 * Scrolls only if it must, trying other alignments to get out from under a sticky bar.
 * @param {Element} element
 * @param {[number, number] | null} at
 */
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

/**
 * What stands between the pointer and an element.
 * @param {Element} element
 */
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

/**
 * Where a point of a child frame lies in this one, or null if something covers it there.
 * @param {Element} owner
 * @param {[number, number]} point
 * @param {number | null} token
 */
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

/**
 * Where a drag ends: a point in an element, if that is in the viewport. Scrolling would move the
 * drag's start.
 * @param {Query} query
 * @param {[number, number] | null} at
 */
function dropPoint(query, at) {
  const { found } = lookUp(query);
  if (found.length !== 1) return null;
  const box = found[0].getBoundingClientRect();
  const [x, y] = [
    box.x + Math.min(at?.[0] ?? box.width / 2, box.width - 1),
    box.y + Math.min(at?.[1] ?? box.height / 2, box.height - 1),
  ];
  return x >= 0 && y >= 0 && x < innerWidth && y < innerHeight ? [x, y] : null;
}
