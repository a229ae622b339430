// A value that stands beside its caption: `value "Amount"`.

/** A caption is a few words. */
const LONGEST_CAPTION = 60;
const READABLE_FIELDS = 'input:not([type=hidden], [type=button], [type=submit]), select, textarea';
/** What is no value, though it may follow a caption. */
const NO_VALUE = 'th, dt, label, h1, h2, h3, h4, h5, h6, button, table, [role=columnheader]';

/** A further caption in one text, as in "Net: 12 | Tax: 3", and all after it. */
const NEXT_IN_LINE = /(\s[|·•/–—-]|[;,])\s+\p{L}[^:|·•;,]{0,40}:\s.*$/su;

/**
 * For an element that holds both a caption and its value: how to read the value alone.
 * @type {WeakMap<Element, () => string>}
 */
const valueReaders = new WeakMap();

/** @typedef {{ element: Element, read?: () => string }} CaptionedValue */

/** @param {Node} node */
const saysSomething = (node) => !/^[\s:*]*$/.test(shownText(node));

/**
 * The nodes that follow one in its line, up to a break or the next caption.
 * @param {Node} node
 */
function restOfLine(node) {
  const line = [];
  for (let next = node.nextSibling; next; next = next.nextSibling) {
    const endsLine =
      next instanceof Element &&
      (tagOf(next) === 'br' || isBlock(next) || tidy(shownText(next)).endsWith(':'));
    if (endsLine) break;
    line.push(next);
  }
  return line;
}

/** @param {Node[]} nodes */
const textOfNodes = (nodes) => tidy(nodes.map(shownText).join('')).replace(/^[\s:]+/, '');

/**
 * The one cell under a column's heading. In a table of several records, that is no one value.
 * @param {Element} heading
 */
function cellUnder(heading) {
  const table = closestTo(heading, 'table, [role=table], [role=grid]');
  const cells = table ? cellsInColumn(tidy(shownText(heading)), table) : [];
  return cells.length === 1 ? { element: cells[0] } : null;
}

/**
 * The value that follows a caption, in its line or in the next box.
 * @param {Element} caption
 * @returns {CaptionedValue | null}
 */
function valueAfter(caption) {
  const labelled = caption instanceof HTMLLabelElement ? caption.control : null;
  if (labelled && isShown(labelled)) return { element: labelled };

  // Boxes that hold nothing but the caption are a part of it.
  let outer = caption;
  const isOnly = (/** @type {Element} */ box) =>
    !fits(box, 'body, tr, dl') &&
    !box.querySelector(READABLE_FIELDS) &&
    fold(shownText(box)) === fold(shownText(caption));
  for (let box = parentElementOf(outer); box && isOnly(box); box = parentElementOf(box)) {
    // An empty box beside it is a blank value, and what follows their line is another's.
    if (outer.nextElementSibling && isBlock(outer.nextElementSibling)) break;
    outer = box;
  }

  const parent = parentElementOf(outer);
  if (!parent) return null;
  if (fits(outer, 'th, [role=columnheader]') && isHeadingRow(parent)) return cellUnder(outer);

  const line = isBlock(outer) ? [] : restOfLine(outer);
  const hasLooseText = line.some((node) => node instanceof Text && saysSomething(node));
  if (hasLooseText) return { element: parent, read: () => textOfNodes(restOfLine(outer)) };

  const siblings = childElementsOf(parent);
  const [next, ...later] = siblings.slice(siblings.indexOf(outer) + 1).filter(mayHoldValue);
  if (!next) return null;
  if (outer !== caption && isSameKindOfLine(outer, next)) return { element: outer, read: () => '' };
  if (isAnotherCaption(caption, outer, next) || !standsAfter(outer, next)) return null;

  const parts = withRestOfAmount(next, later);
  if (parts.length > 1) return { element: next, read: () => textOfParts(parts) };
  const fields = saysSomething(next) ? [] : queryAll(READABLE_FIELDS, next).filter(isShown);
  return { element: fields.length === 1 ? fields[0] : next };
}

/** @param {Element} element */
function mayHoldValue(element) {
  const text = tidy(shownText(element));
  const isHelp = tagOf(element) === 'button' && text.length < 2;
  const isStruckOut = getComputedStyle(element).textDecorationLine.includes('line-through');
  return (
    element.checkVisibility() && tagOf(element) !== 'br' && text !== ':' && !isHelp && !isStruckOut
  );
}

/**
 * The element that shows the first of a box's words.
 * @param {Element} box
 * @returns {Element}
 */
function leadOf(box) {
  const first = [...childNodesOf(box)].find(saysSomething);
  return first instanceof Element ? leadOf(first) : box;
}

/** @param {Element} box */
const kindOfBox = (box) => `${tagOf(box)} ${box.getAttribute('class') ?? ''}`;

/**
 * Whether a box is the next of a series of captions with their values. The line before it, which has
 * only its caption, then has a blank value.
 * @param {Element} line
 * @param {Element} next
 */
function isSameKindOfLine(line, next) {
  const shapeOf = (/** @type {Element} */ box) => childElementsOf(box).map(kindOfBox).join();
  const hasSlots = childElementsOf(line).length > 1 && shapeOf(line) === shapeOf(next);
  const haveColons = [line, next].every((box) => tidy(shownText(leadOf(box))).endsWith(':'));
  return kindOfBox(line) === kindOfBox(next) && (hasSlots || haveColons);
}

/**
 * @param {Element} caption
 * @param {Element} box The outermost that holds nothing but the caption.
 * @param {Element} next
 */
function isAnotherCaption(caption, box, next) {
  const text = tidy(shownText(next));
  const lead = leadOf(next);
  const leadText = tidy(shownText(lead));
  const beginsAlike =
    box !== caption &&
    kindOfBox(lead) === kindOfBox(caption) &&
    leadText !== text &&
    /^\P{N}*\p{L}\P{N}*$/u.test(leadText);

  return (
    fits(next, NO_VALUE) ||
    text.endsWith(':') ||
    (kindOfBox(next) === kindOfBox(box) &&
      /:\s/.test(text) &&
      !tidy(shownText(box)).endsWith(':')) ||
    (fits(box, 'p, li') && tagOf(next) === tagOf(box) && /:\s/.test(text)) ||
    beginsAlike ||
    areHeadings(box, next)
  );
}

/**
 * Whether two boxes look alike, and unlike what stands under the first, as columns' headings do.
 * @param {Element} box
 * @param {Element} next
 */
function areHeadings(box, next) {
  const lookOf = (/** @type {Element} */ each) => {
    const { fontWeight, fontSize, color } = getComputedStyle(leadOf(each));
    return [fontWeight, fontSize, color].join();
  };
  const own = box.getBoundingClientRect();
  const isUnder = (/** @type {Element} */ each) => {
    const { left, top } = each.getBoundingClientRect();
    return Math.abs(left - own.left) < 1 && top >= own.bottom - 1;
  };
  const parent = parentElementOf(box);
  const lines = [parent, parent?.nextElementSibling].flatMap((line) => (line ? [line] : []));
  const under = lines.flatMap(childElementsOf).find(isUnder);

  const isWording = !/\d/.test(shownText(next)) && saysSomething(next);
  return !!under && isWording && lookOf(next) === lookOf(box) && lookOf(under) !== lookOf(box);
}

/**
 * Whether a box is beside or under a caption, and not at the start of a grid's next line.
 * @param {Element} caption
 * @param {Element} next
 */
function standsAfter(caption, next) {
  const [own, other] = [caption, next].map((each) => each.getBoundingClientRect());
  const isInNextLine = isBlock(caption) && other.height > 0 && other.top >= own.bottom - 1;
  return !isInNextLine || (other.right > own.left + 1 && other.left < own.right - 1);
}

/**
 * An amount may have its sign, its currency and its cents in elements of their own.
 * @param {Element} first
 * @param {Element[]} later
 */
function withRestOfAmount(first, later) {
  const parts = [first];
  for (const part of later) {
    const text = shownText(part);
    const lacksFigure = /^[^\p{L}\d]+$/u.test(textOfParts(parts));
    const goesOn = !isBlock(part) || /^\s*[.,]\d/.test(text);
    if (/\p{L}/u.test(text) || !/\d|\p{Sc}/u.test(text) || !(lacksFigure || goesOn)) break;
    parts.push(part);
  }
  return parts;
}

/**
 * Two runs of digits stay apart, or raised cents would be read as hundreds.
 * @param {Element[]} parts
 */
const textOfParts = (parts) =>
  parts
    .map((part) => tidy(shownText(part)))
    .reduce((all, text) => all + (/\d$/.test(all) && /^\d/.test(text) ? ' ' : '') + text);

/**
 * The captions that an element shows, each with a way to find its value.
 * @param {Element} element
 * @returns {[string, () => CaptionedValue | null][]}
 */
function captionsIn(element) {
  /** @type {[string, () => CaptionedValue | null][]} */
  const captions = [];
  const whole = rawTextOf(element).length < LONGEST_CAPTION * 4 ? tidy(shownText(element)) : '';
  if (whole && whole.length <= LONGEST_CAPTION) captions.push([whole, () => valueAfter(element)]);

  // One text may have both, as in "Supplier: Acme".
  for (const node of childNodesOf(element)) {
    const colon = node instanceof Text ? node.data.search(/[:：](\s|$)|：/) : -1;
    if (colon < 1 || colon > LONGEST_CAPTION * 2) continue;

    const rest = () => textOfNodes([node, ...restOfLine(node)]).replace(/^.*?[:：]/, '');
    const read = () => tidy(rest().replace(NEXT_IN_LINE, ''));
    if (read()) captions.push([tidy(shownText(node).slice(0, colon)), () => ({ element, read })]);
  }
  return captions;
}

/**
 * The values beside the captions that pass a test.
 * @param {(caption: string) => boolean} isWanted
 */
function valuesBeside(isWanted) {
  /** @type {Element[]} */
  const values = [];
  const isCaption = (/** @type {Element} */ element) =>
    hasOwnText(element) && !closestTo(element, 'button, option, script, style, [role=tab], nav');

  for (const element of queryAll('body *').filter(isCaption)) {
    for (const [caption, find] of captionsIn(element)) {
      const value = isWanted(caption) && isRendered(element) && find();
      if (!value) continue;

      // One element may hold several values, and is then as ambiguous as several are.
      if (value.read || !values.includes(value.element)) values.push(value.element);
      if (value.read) valueReaders.set(value.element, value.read);
    }
  }
  return values;
}
