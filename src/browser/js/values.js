// A value that stands beside its caption: `value "Amount"`.

/** A caption is a few words. */
const LONGEST_CAPTION = 60;
const READABLE_FIELDS = 'input:not([type=hidden], [type=button], [type=submit]), select, textarea';
/** What is no value, though it may follow a caption. */
const NO_VALUE = 'th, dt, label, h1, h2, h3, h4, h5, h6, button, table, [role=columnheader]';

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

  const next = childElementsOf(parent)
    .slice(childElementsOf(parent).indexOf(outer) + 1)
    .find(
      (each) => each.checkVisibility() && tagOf(each) !== 'br' && tidy(shownText(each)) !== ':',
    );
  if (!next) return null;

  const isNextCaption =
    fits(next, NO_VALUE) ||
    tidy(shownText(next)).endsWith(':') ||
    (fits(outer, 'p, li') && tagOf(next) === tagOf(outer) && /:\s/.test(shownText(next)));
  if (isNextCaption) return null;
  const fields = saysSomething(next) ? [] : queryAll(READABLE_FIELDS, next).filter(isShown);
  return { element: fields.length === 1 ? fields[0] : next };
}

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

    const read = () => tidy(textOfNodes([node, ...restOfLine(node)]).replace(/^.*?[:：]/, ''));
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
