// Places in a text, known by the words there. Pixels would miss as soon as the text has grown.

/** A place is known by this many characters next to it. */
const CHARACTERS_OF_PLACE = 30;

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
 * Where words stand in a text, or -1 unless they do so exactly once.
 * @param {string} text
 * @param {string} words
 */
function onlyIndexOf(text, words) {
  const index = text.indexOf(words);
  return words.trim() && index === text.lastIndexOf(words) ? index : -1;
}

/**
 * The place in an editor at which a press puts the caret, if words can tell it.
 * @param {Element} editor
 * @param {Point} point
 * @returns {Caret | null}
 */
function caretAt(editor, { x, y }) {
  const position = document.caretPositionFromPoint(x, y);
  if (!position || !editor.contains(position.offsetNode)) return null;
  const { offsetNode, offset } = position;

  const rest = new Range();
  rest.selectNodeContents(editor);
  rest.setStart(offsetNode, offset);
  if (!tidy(rest.toString())) return 'end';

  const { runs, text } = textRunsOf(editor);
  const run = runs.find(({ node }) => node === offsetNode);
  if (!run) return null;

  // At the start of a line, the words before the caret are those that end the line above.
  const index = run.start + offset;
  const words = offset
    ? text.slice(Math.max(0, index - CHARACTERS_OF_PLACE), index)
    : text.slice(index, index + CHARACTERS_OF_PLACE);
  if (onlyIndexOf(text, words) < 0 || !words.isWellFormed()) return null;
  return offset ? { after: words } : { before: words };
}

/**
 * The character of an editor that a place is next to.
 * @param {Element} editor
 * @param {{ after: string } | { before: string }} caret
 */
function characterBeside(editor, caret) {
  const { runs, text } = textRunsOf(editor);
  const words = 'after' in caret ? caret.after : caret.before;
  const start = onlyIndexOf(text, words);
  const index = 'after' in caret ? start + words.length - 1 : start;
  const run = start >= 0 && runs.findLast((each) => each.start <= index && each.node.length);
  if (!run) return null;

  const character = new Range();
  character.setStart(run.node, index - run.start);
  character.setEnd(run.node, index - run.start + 1);
  return character;
}

/**
 * Where in an editor to press for a place, from its corner. Null if its words are not there.
 * @param {Element} editor
 * @param {Caret} caret
 * @param {[number, number] | null} recorded
 * @returns {[number, number] | null}
 */
function offsetOfCaret(editor, caret, recorded) {
  const fromCorner = (/** @type {number} */ x, /** @type {number} */ y) => {
    const box = editor.getBoundingClientRect();
    return /** @type {[number, number]} */ ([x - box.x, y - box.y]);
  };
  if (caret === 'start' || (caret !== 'end' && 'over' in caret)) return recorded;

  if (caret === 'end') {
    const { x, y } = editor.getBoundingClientRect();
    const point = recorded && { x: x + recorded[0], y: y + recorded[1] };
    if (!tidy(rawTextOf(editor)) || (point && caretAt(editor, point) === 'end')) return recorded;

    const last = editor.lastElementChild;
    const isBlock = last && getComputedStyle(last).display !== 'inline';
    const lastLine = isBlock ? last : editor;
    lastLine.scrollIntoView({ block: 'end', inline: 'nearest', behavior: 'instant' });
    const { right, bottom } = lastLine.getBoundingClientRect();
    return fromCorner(right - 3, bottom - 3);
  }

  const character = characterBeside(editor, caret);
  if (!character) return null;
  parentElementOf(character.startContainer)?.scrollIntoView({
    block: 'nearest',
    behavior: 'instant',
  });
  const box = character.getBoundingClientRect();
  return fromCorner('after' in caret ? box.right - 1 : box.left + 1, box.y + box.height / 2);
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
  } else if ('over' in caret) {
    const first = characterBeside(element, { before: caret.over });
    const last = characterBeside(element, { after: caret.over });
    if (!first || !last) return false;
    getSelection()?.collapse(first.startContainer, first.startOffset);
    getSelection()?.extend(last.endContainer, last.endOffset);
  } else {
    const character = characterBeside(element, caret);
    if (!character) return false;
    const offset = 'after' in caret ? character.endOffset : character.startOffset;
    getSelection()?.collapse(character.startContainer, offset);
  }
  // An editor follows the selection by an event that comes later.
  await nextFrame();
  return true;
}
