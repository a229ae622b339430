// Things to click that are drawn and not laid out: the areas of an image map, and the shapes and
// nodes of an SVG.

const SVG_SHAPES = 'rect, circle, ellipse, path, polygon, polyline, line, image, use';
/** A group with more texts than this is a layer or a chart, and not one node. */
const MOST_NODE_TEXTS = 4;
/** An SVG that is no larger than this is an icon, whose shapes mean nothing by themselves. */
const LARGEST_ICON = { width: 80, height: 60 };
/** A shape that is not convex is searched for a point of its own on a grid of this many a side. */
const SHAPE_GRID = 9;

/**
 * The picture on show that an area belongs to.
 * @param {HTMLAreaElement} area
 */
function pictureOf(area) {
  const map = closestTo(area, 'map');
  if (!map) return null;
  const usesMap = (/** @type {HTMLImageElement} */ picture) =>
    [map.name, map.id].includes(picture.useMap.replace(/^.*#/, '')) && isRendered(picture);
  return [...rootOf(area).querySelectorAll('img')].find((each) => each.useMap && usesMap(each));
}

/**
 * The box around an area, in the viewport.
 * @param {HTMLAreaElement} area
 */
function boxOfArea(area) {
  const picture = pictureOf(area)?.getBoundingClientRect() ?? new DOMRect();
  const numbers = (area.coords.match(/-?[\d.]+/g) ?? []).map(Number);
  if (numbers.length < 3) return picture;

  const [x, y, radius] = numbers;
  const corners = numbers.length === 3 ? [x - radius, y - radius, x + radius, y + radius] : numbers;
  const across = corners.filter((_, index) => index % 2 === 0);
  const down = corners.filter((_, index) => index % 2 === 1);
  const [left, top] = [Math.min(...across), Math.min(...down)];
  return new DOMRect(
    picture.x + left,
    picture.y + top,
    Math.max(...across) - left,
    Math.max(...down) - top,
  );
}

/** @param {Element} element */
const isShape = (element) => element instanceof SVGElement && fits(element, SVG_SHAPES);

/**
 * The texts in a group, as far as is needed to tell a node from a layer.
 * @param {Element} group
 */
const textsIn = (group) =>
  group
    .querySelectorAll('text')
    .values()
    .filter((text) => tidy(rawTextOf(text)) && isRendered(text))
    .take(MOST_NODE_TEXTS + 1)
    .toArray();

/**
 * The nearest group around a text that also draws something.
 * @param {Element} text
 */
const groupAround = (text) =>
  closestWhere(text, (at) => tagOf(at) === 'g' && at.querySelector(SVG_SHAPES));

/**
 * The text that names a diagram's node, or null if the element is no such node.
 * @type {(element: Element) => Element | null}
 */
const nodeLabelOf = perPass((element) => {
  if (tagOf(element) !== 'g' || roleOf(element)) return null;
  const texts = textsIn(element);
  const isNode = texts.length > 0 && texts.length <= MOST_NODE_TEXTS;
  return isNode && groupAround(texts[0]) === element ? texts[0] : null;
});

/**
 * The node that an element is the label of, or else the element.
 * @param {Element} element
 */
function nodeNamedBy(element) {
  const text = element instanceof SVGElement && closestTo(element, 'text');
  const group = text && groupAround(text);
  return group && nodeLabelOf(group) === text ? group : element;
}

/**
 * Whether a text is written on a shape of its drawing. Some diagrams keep all their labels in a
 * layer of their own.
 * @param {Element} text
 * @param {Element} shape
 */
function isWrittenOn(text, shape) {
  const isSameDrawing = closestTo(text, 'svg') === closestTo(shape, 'svg');
  if (tagOf(text) !== 'text' || !isShape(shape) || !isSameDrawing) return false;

  const inner = text.getBoundingClientRect();
  const outer = shape.getBoundingClientRect();
  const isAcross = inner.left >= outer.left && inner.right <= outer.right;
  return isAcross && inner.top >= outer.top && inner.bottom <= outer.bottom;
}

/**
 * Whether a shape is the ground that the others are drawn on.
 * @param {Element} shape
 * @param {DOMRect} drawing
 */
function isBackdrop(shape, drawing) {
  const { width, height } = shape.getBoundingClientRect();
  return fits(shape, 'rect, image') && width * height > (drawing.width * drawing.height) / 2;
}

/**
 * What a press on a part of a drawing is for: a shape with a name, a node, the label on a shape, or
 * the shape. Null for an icon, and for the drawing's ground.
 * @param {Element} hit
 */
function drawnThingAt(hit) {
  const drawing = hit instanceof SVGElement && closestTo(hit, 'svg');
  if (!drawing || hit === drawing) return null;
  const box = drawing.getBoundingClientRect();
  if (box.width <= LARGEST_ICON.width && box.height <= LARGEST_ICON.height) return null;
  if (isBackdrop(hit, box)) return null;

  const inside = lineage(hit).slice(0, lineage(hit).indexOf(drawing));
  const named = inside.find((at) => nodeLabelOf(at) || nameOf(at));
  if (named) return named;
  if (!isShape(hit)) return closestTo(hit, 'text');

  const labels = [...drawing.querySelectorAll('text')].filter((text) => isWrittenOn(text, hit));
  return labels.length === 1 && labelOf(labels[0]) ? labels[0] : hit;
}

/**
 * More points at which a drawn thing may be pressed: all over its box from the middle outwards, and
 * along a line.
 * @param {Element} element
 * @returns {Point[]}
 */
function pointsOfDrawn(element) {
  const box = shownBoxOf(element);
  const shares = Array.from({ length: SHAPE_GRID }, (_, index) => (index + 0.5) / SHAPE_GRID);
  const points = shares
    .flatMap((across) => shares.map((down) => [across, down]))
    .sort(([a, b], [c, d]) => Math.hypot(a - 0.5, b - 0.5) - Math.hypot(c - 0.5, d - 0.5))
    .map(([across, down]) => ({ x: box.x + box.width * across, y: box.y + box.height * down }));

  const toScreen = element instanceof SVGGeometryElement && element.getScreenCTM();
  if (!toScreen) return points;
  const middle = element.getPointAtLength(element.getTotalLength() / 2).matrixTransform(toScreen);
  return [...points, { x: middle.x, y: middle.y }];
}
