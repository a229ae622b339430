// Places in a text, known by the words there. Pixels would miss as soon as the text has grown.

/** A place is known by this many characters next to it. */
const CHARACTERS_OF_PLACE = 30;
/** A press this many pixels from a box's edge is surely inside it. */
const INSIDE_EDGE = 3;

/**
 * Mirrors `Caret` in Rust.
 * @typedef {'start' | 'end' | { after: string } | { before: string } | { over: string }} Caret
 */

/**
 * An editor's text nodes, each with where it starts in their joint text.
 * @param {Element} editor
 */
function textRunsOf(editor) {
  const walker = document.createTreeWalker(editor, NodeFilter.SHOW_TEXT);
  const runs = [];
  let text = '';
  while (walker.nextNode()) {
    const node = /** @type {Text} */ (walker.currentNode);
    runs.push({ node, start: text.length });
    text += node.data;
  }
  return { runs, text };
}

/**
 * Where a point of the document lies in an element's joint text.
 * @param {Element} element
 * @param {Node} node
 * @param {number} offset
 */
function indexInText(element, node, offset) {
  const before = new Range();
  before.selectNodeContents(element);
  before.setEnd(node, offset);
  return before.toString().length;
}

/**
 * Mirrors `TextPlace` in Rust: a place in an editor, without its words, which may be anything. With
 * no length it is the end.
 * @typedef {{ digest?: number, length?: number, is_before?: boolean }} TextPlace
 */

/**
 * Where words stand in a text, or -1 unless they do so exactly once, and not within longer words.
 * @param {string} text
 * @param {string} words
 */
function onlyIndexOf(text, words) {
  const joins = (/** @type {number} */ index) =>
    index > 0 && /^[\p{L}\p{N}]{2}$/u.test(text.slice(index - 1, index + 1));

  const found = [];
  for (let at = text.indexOf(words); words && at >= 0; at = text.indexOf(words, at + 1)) {
    if (!joins(at) && !joins(at + words.length)) found.push(at);
  }
  return words.trim() && found.length === 1 ? found[0] : -1;
}

/**
 * FNV-1a of a part of a text.
 * @param {string} text
 * @param {number} start
 * @param {number} length
 */
function digestOf(text, start, length) {
  let hash = 0x811c9dc5;
  for (let index = start; index < start + length; index++) {
    hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  }
  return hash >>> 0;
}

/**
 * The index of the character that a place is next to, or -1 unless the text has it exactly once.
 * @param {string} text
 * @param {TextPlace} place
 */
function indexOfPlace(text, { digest, length = 0, is_before }) {
  const starts = [];
  for (let start = 0; start + length <= text.length; start++) {
    if (digestOf(text, start, length) === digest) starts.push(start);
  }
  if (starts.length !== 1) return -1;
  return is_before ? starts[0] : starts[0] + length - 1;
}

/**
 * The place in an editor at which a press puts the caret, if its text can tell it.
 * @param {Element} editor
 * @param {Point} point
 * @returns {TextPlace | null}
 */
function placeAt(editor, { x, y }) {
  const position = document.caretPositionFromPoint(x, y);
  if (!position || !editor.contains(position.offsetNode)) return null;
  return placeOfCaret(editor, position.offsetNode, position.offset);
}

/**
 * The same for a caret in a node of the editor.
 * @param {Element} editor
 * @param {Node} offsetNode
 * @param {number} offset
 * @returns {TextPlace | null}
 */
function placeOfCaret(editor, offsetNode, offset) {
  const rest = new Range();
  rest.selectNodeContents(editor);
  rest.setStart(offsetNode, offset);
  if (!tidy(rest.toString())) return {};

  const { runs, text } = textRunsOf(editor);
  const run = runs.find(({ node }) => node === offsetNode);
  if (!run) return null;

  // At the start of a line, the words before the caret are those that end the line above.
  const index = run.start + offset;
  const start = offset ? Math.max(run.start, index - CHARACTERS_OF_PLACE) : index;
  const length = offset ? index - start : Math.min(run.node.length, CHARACTERS_OF_PLACE);
  const own = { digest: digestOf(text, start, length), length, is_before: !offset };
  if (length && indexOfPlace(text, own) >= 0) return own;

  // A code editor has a node for each token, and a short one stands there many times.
  const wider = Math.min(index, CHARACTERS_OF_PLACE);
  const place = { digest: digestOf(text, index - wider, wider), length: wider };
  return offset && indexOfPlace(text, place) >= 0 ? place : null;
}

/**
 * A character of an editor's text.
 * @param {Element} editor
 * @param {(text: string) => number} find Gives its index, or less than 0.
 */
function characterAt(editor, find) {
  const { runs, text } = textRunsOf(editor);
  const index = find(text);
  const run = index >= 0 && runs.findLast((each) => each.start <= index && each.node.length);
  if (!run) return null;

  const character = new Range();
  character.setStart(run.node, index - run.start);
  character.setEnd(run.node, index - run.start + 1);
  return character;
}

/**
 * Where in an editor to press for its end, from its corner.
 * @param {Element} editor
 * @param {[number, number] | null} recorded
 * @returns {[number, number] | null}
 */
function offsetOfEnd(editor, recorded) {
  const { x, y } = editor.getBoundingClientRect();
  const there = recorded && placeAt(editor, { x: x + recorded[0], y: y + recorded[1] });
  if (!tidy(rawTextOf(editor)) || (there && !there.length)) return recorded;

  const last = editor.lastElementChild;
  const lastLine = last && isBlock(last) ? last : editor;
  lastLine.scrollIntoView({ block: 'end', inline: 'nearest', behavior: 'instant' });
  const { right, bottom } = lastLine.getBoundingClientRect();
  const corner = editor.getBoundingClientRect();
  return [right - corner.x - INSIDE_EDGE, bottom - corner.y - INSIDE_EDGE];
}

/**
 * The same for a place in its text. Null if that is not there.
 * @param {Element} editor
 * @param {TextPlace} place
 * @returns {[number, number] | null}
 */
function offsetOfPlace(editor, place) {
  const character = characterAt(editor, (text) => indexOfPlace(text, place));
  if (!character) return null;
  const line = parentElementOf(character.startContainer);
  line?.scrollIntoView({ block: 'nearest', behavior: 'instant' });

  const box = character.getBoundingClientRect();
  const corner = editor.getBoundingClientRect();
  const x = place.is_before ? box.left + 1 : box.right - 1;
  return [x - corner.x, box.y + box.height / 2 - corner.y];
}

/**
 * The point on a character at which a press puts the caret at `index`. Which side that is depends
 * on the direction of writing.
 * @param {Element} element
 * @param {Range} character
 * @param {number} index
 */
function pointOfCaret(element, character, index) {
  const { left, right, y, width, height } = character.getBoundingClientRect();
  const sides = [left + width / 4, right - width / 4].map((x) => [x, y + height / 2]);
  return sides.find(([across, down]) => {
    const position = document.caretPositionFromPoint(across, down);
    if (!position || !element.contains(position.offsetNode)) return false;
    return indexInText(element, position.offsetNode, position.offset) === index;
  });
}

/**
 * Where a drag begins and ends that selects some words of an element. Null unless it has them
 * exactly once, with both ends in reach.
 * @param {number} node
 * @param {string} words
 */
function endsOfWords(node, words) {
  const element = liveElement(node);
  const start = onlyIndexOf(textRunsOf(element).text, words);
  const end = start + words.length;
  const first = characterAt(element, () => start);
  const last = first && characterAt(element, () => end - 1);
  if (!first || !last) return null;

  // A drag that begins on selected text would move that text.
  getSelection()?.removeAllRanges();
  parentElementOf(first.startContainer)?.scrollIntoView({ block: 'nearest', behavior: 'instant' });
  const ends = [pointOfCaret(element, first, start), pointOfCaret(element, last, end)];
  if (!ends.every(Boolean)) return null;

  // One that begins on a link would move the link.
  const opening = parentElementOf(first.startContainer);
  return opening && closestTo(opening, 'a[href], [draggable=true]') ? ends.reverse() : ends;
}

/**
 * @param {HTMLInputElement | HTMLTextAreaElement} field
 * @param {Caret} caret
 */
function putCaretInField(field, caret) {
  let index = caret === 'start' ? 0 : field.value.length;
  let selected = 0;
  if (typeof caret === 'object') {
    const [words] = Object.values(caret);
    index = onlyIndexOf(field.value, words);
    if (index < 0) return false;
    if ('after' in caret) index += words.length;
    if ('over' in caret) selected = words.length;
  }

  // A field for an email address or a number lets no script set its selection.
  if (field.selectionStart === null) {
    if (typeof caret === 'object') return false;
    getSelection()?.modify('move', index ? 'forward' : 'backward', 'documentboundary');
  } else {
    field.setSelectionRange(index, index + selected);
  }
  return true;
}

/**
 * Puts the caret at a place in a focused field or editor. Returns whether it has that place.
 * @param {number} node
 * @param {Caret} caret
 */
async function putCaret(node, caret) {
  const element = liveElement(node);
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) {
    return putCaretInField(element, caret);
  }

  if (typeof caret === 'string') {
    getSelection()?.modify('move', caret === 'end' ? 'forward' : 'backward', 'documentboundary');
  } else {
    const [words] = Object.values(caret);
    const first = characterAt(element, (text) => onlyIndexOf(text, words));
    const last =
      first && characterAt(element, (text) => onlyIndexOf(text, words) + words.length - 1);
    if (!first || !last) return false;

    if ('after' in caret) getSelection()?.collapse(last.endContainer, last.endOffset);
    else getSelection()?.collapse(first.startContainer, first.startOffset);
    if ('over' in caret) getSelection()?.extend(last.endContainer, last.endOffset);
  }
  // An editor follows the selection by an event that comes later.
  await nextFrame();
  return true;
}
