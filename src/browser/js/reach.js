// Where the pointer can reach an element.

/** @typedef {{ x: number, y: number }} Point */

/** Where in a box a press is tried, as shares of its width and height. */
const PRESS_POINTS = [
  [0.5, 0.5],
  [0.15, 0.5],
  [0.85, 0.5],
  [0.5, 0.15],
  [0.5, 0.85],
];
/** A box that is full of controls shows its own ground at most near its corners. */
const GROUND_POINTS = [0.02, 0.98].flatMap((down) => [0.02, 0.98].map((across) => [across, down]));
/** A wrapped link has a box for each line, and an element may have no size but its children's. */
const MOST_BOXES = 4;

/**
 * Such points in the part of a box that is in the viewport.
 * @param {DOMRect} box
 * @param {number[][]} [shares]
 */
function pointsIn(box, shares = PRESS_POINTS) {
  const left = Math.max(box.left, 0);
  const top = Math.max(box.top, 0);
  const width = Math.min(box.right, innerWidth) - left;
  const height = Math.min(box.bottom, innerHeight) - top;
  if (width <= 0 || height <= 0) return [];

  return shares.map(([across, down]) => ({
    x: left + width * across,
    y: top + height * down,
  }));
}

/**
 * A point in the viewport at which a press reaches the element.
 * @param {Element} element
 * @param {[number, number] | null} at The only point to try, from the element's corner.
 * @returns {Point | null}
 */
function pointOn(element, at) {
  const reachesIt = (/** @type {Point} */ { x, y }) => reaches(element, elementAt(x, y));
  if (at) {
    const box = element.getBoundingClientRect();
    const point = { x: box.x + at[0], y: box.y + at[1] };
    return reachesIt(point) ? point : null;
  }

  for (const surface of [element, ...labelsOf(element)]) {
    const inner = childElementsOf(surface).map((child) => child.getBoundingClientRect());
    const boxes = [...surface.getClientRects(), ...inner].slice(0, MOST_BOXES);
    const drawn = isRendered(surface) ? [] : drawnBoxesOf(surface);
    const point = [...boxes, ...drawn].flatMap((box) => pointsIn(box)).find(reachesIt);
    if (point) return point;
  }
  if (!isControl(element) && element.querySelector(CONTROLS)) {
    const point = pointsIn(element.getBoundingClientRect(), GROUND_POINTS).find(reachesIt);
    if (point) return point;
  }
  const isDrawn = element instanceof SVGElement || element instanceof HTMLAreaElement;
  return (isDrawn && pointsOfDrawn(element).find(reachesIt)) || null;
}

/**
 * The element that stands for another on the screen: its label if it is hidden, or an area's
 * picture.
 * @param {Element} element
 */
function surfaceOf(element) {
  if (element instanceof HTMLAreaElement) return pictureOf(element) ?? element;
  return isRendered(element) ? element : (labelsOf(element)[0] ?? element);
}

/**
 * Scrolls only if it must, trying other alignments to get out from under a sticky bar.
 * @param {Element} element
 * @param {[number, number] | null} at
 */
function reachablePoint(element, at) {
  let point = pointOn(element, at);
  if (point) return { point, scrolled: false };
  const surface = surfaceOf(element);
  for (const block of /** @type {const} */ (['center', 'end', 'start', 'center'])) {
    surface.scrollIntoView({ block, inline: 'nearest', behavior: 'instant' });
    point = pointOn(element, at);
    if (point) break;
  }
  return { point, scrolled: true };
}

/**
 * Whether an element is laid out where nobody is meant to see it: off the page, or transparent and
 * hidden from screen readers too.
 * @param {Element} element
 */
function isKeptFromSight(element) {
  const { right, bottom } = element.getBoundingClientRect();
  if (right + scrollX < 0 || bottom + scrollY < 0) return true;

  const box = closestTo(element, '[aria-hidden=true], [inert]');
  const isClipped = !!box && (!box.clientHeight || !box.clientWidth);
  return isClipped || (!!box && !element.checkVisibility({ opacityProperty: true }));
}

const MOVING_PROPERTY = /transform|translate|scale|^(top|left|right|bottom|margin)|height|width/i;

/**
 * Whether an animation that will end is moving the element, or a box around it.
 * @param {Element} element
 */
function isAnimated(element) {
  const moves = (/** @type {Keyframe} */ frame) =>
    Object.keys(frame).some((property) => MOVING_PROPERTY.test(property));

  return document.getAnimations().some(({ playState, effect }) => {
    if (playState !== 'running' || !(effect instanceof KeyframeEffect)) return false;
    if (effect.getComputedTiming().endTime === Infinity) return false;
    return !!effect.target && holds(effect.target, element) && effect.getKeyframes().some(moves);
  });
}

/**
 * What stands between the pointer and an element.
 * @param {Element} element
 */
function coverOf(element) {
  const box = shownBoxOf(element);
  const hit = elementAt(box.x + box.width / 2, box.y + box.height / 2);
  const modal = topModal();
  if (modal && !holds(modal, element)) return modal;
  if (!hit || holds(hit, element)) return null;

  const floatsOver = (/** @type {Element} */ other) =>
    !holds(other, element) && /fixed|absolute|sticky/.test(getComputedStyle(other).position);
  return dialogOf(hit) ?? lineage(hit).findLast(floatsOver) ?? hit;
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
  const x = box.x + Math.min(at?.[0] ?? box.width / 2, box.width - 1);
  const y = box.y + Math.min(at?.[1] ?? box.height / 2, box.height - 1);
  const isInView = x >= 0 && y >= 0 && x < innerWidth && y < innerHeight;
  return isInView ? [x, y] : null;
}
