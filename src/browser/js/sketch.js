// Lists the boxes and the text that the window shows. `domain/pictures.rs` says what for.

/** A page that takes longer is sketched only in part. */
const LONGEST_SKETCH_MS = 6;
const MOST_SKETCH_PARTS = 600;
const LONGEST_SKETCH_TEXT = 300;
const NO_COLOUR = 'rgba(0, 0, 0, 0)';
/** What these show can't be listed, so each is a pale box. */
const UNSKETCHED = new Set(['img', 'svg', 'canvas', 'video', 'iframe', 'embed', 'object']);

/**
 * @typedef {object} SketchPart
 * @property {number[]} area
 * @property {string} [fill]
 * @property {string} [border]
 * @property {string} [text]
 * @property {string} [colour]
 * @property {number} [size]
 * @property {boolean} [bold]
 * @property {boolean} [wraps]
 * @property {boolean} [hidden]
 */

/** @param {DOMRect} box */
const roundedBox = ({ x, y, width, height }) => [x, y, width, height].map(Math.round);

/** @param {DOMRect} box */
const meetsWindow = (box) =>
  box.bottom > 0 && box.right > 0 && box.top < innerHeight && box.left < innerWidth;

/**
 * @param {string} text
 * @param {DOMRect} box
 * @param {CSSStyleDeclaration} style
 * @returns {SketchPart}
 */
function textPart(text, box, style) {
  const size = parseFloat(style.fontSize) || 0;
  return {
    area: roundedBox(box),
    text: cut(text, LONGEST_SKETCH_TEXT),
    colour: style.color,
    size,
    bold: Number(style.fontWeight) > 500,
    wraps: box.height > 2.6 * size,
  };
}

/**
 * What a field shows, or null for an element that is none.
 * @param {Element} element
 */
function fieldTextOf(element) {
  if (element instanceof HTMLSelectElement) return element.selectedOptions[0]?.text ?? '';
  if (element instanceof HTMLTextAreaElement) return element.value;
  if (!(element instanceof HTMLInputElement)) return null;
  if (element.type === 'checkbox' || element.type === 'radio') return element.checked ? '✓' : '';
  return element.value;
}

/**
 * An element's own part, if it paints anything.
 * @param {Element} element
 * @param {DOMRect} box
 * @param {CSSStyleDeclaration} style
 * @returns {SketchPart | null}
 */
function boxPart(element, box, style) {
  const area = roundedBox(box);
  if (isSecret(element) || style.getPropertyValue('-webkit-text-security') !== 'none') {
    return { area, hidden: true };
  }
  if (UNSKETCHED.has(tagOf(element))) return { area, fill: 'rgba(128, 128, 128, 0.2)' };

  const fill = style.backgroundColor === NO_COLOUR ? undefined : style.backgroundColor;
  const text = fieldTextOf(element);
  if (text !== null) return { ...textPart(text, box, style), fill, border: 'gray' };

  const border = style.borderTopWidth === '0px' ? undefined : style.borderTopColor;
  return fill || border ? { area, fill, border } : null;
}

/**
 * Adds an element and what is inside it, as far as the window shows them.
 * @param {Element} element
 * @param {{ parts: SketchPart[], until: number, range: Range }} sheet
 */
function addToSketch(element, sheet) {
  const { parts, range } = sheet;
  const box = Element.prototype.getBoundingClientRect.call(element);
  // A box with no size may hold others that are placed anywhere.
  const hasSize = box.width > 0 && box.height > 0;
  if (NOT_CONTENT.has(tagOf(element)) || (hasSize && !meetsWindow(box))) return;

  const style = getComputedStyle(element);
  const isClipped = (box.width <= 1 || box.height <= 1) && style.overflow !== 'visible';
  if (style.display === 'none' || style.opacity === '0' || isClipped) return;

  const isVisible = style.visibility === 'visible';
  const own = hasSize && isVisible ? boxPart(element, box, style) : null;
  if (own) parts.push(own);
  if (own?.hidden || own?.text !== undefined || UNSKETCHED.has(tagOf(element))) return;

  const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  for (const child of assigned.length ? assigned : childNodesOf(shadowOf(element) ?? element)) {
    if (parts.length >= MOST_SKETCH_PARTS || performance.now() > sheet.until) return;

    if (child instanceof Element) {
      addToSketch(child, sheet);
    } else if (isVisible && child instanceof Text && child.data.trim()) {
      range.selectNodeContents(child);
      const lines = range.getBoundingClientRect();
      if (meetsWindow(lines)) parts.push(textPart(child.data, lines, style));
    }
  }
}

/**
 * Mirrors `RawSketch` in Rust. A page that can't be sketched is no reason for a step to fail.
 * @param {Element} subject The element that a step is about to use.
 */
function sketch(subject) {
  const began = performance.now();
  try {
    const json = JSON.stringify(sketchOfWindow(subject, began + LONGEST_SKETCH_MS));
    return { json, ms: performance.now() - began };
  } catch {
    return null;
  }
}

/**
 * @param {Element} subject
 * @param {number} until
 */
function sketchOfWindow(subject, until) {
  const sheet = { parts: [], until, range: new Range() };
  addToSketch(document.documentElement, sheet);

  const tops = [document.documentElement, document.body]
    .filter(Boolean)
    .map((top) => getComputedStyle(top));
  const painted = tops.find((top) => top.backgroundColor !== NO_COLOUR);
  const isDark = tops[0].color === 'rgb(255, 255, 255)';
  return {
    width: innerWidth,
    height: innerHeight,
    background: painted?.backgroundColor ?? (isDark ? 'black' : 'white'),
    parts: sheet.parts,
    subject: roundedBox(Element.prototype.getBoundingClientRect.call(subject)),
  };
}
