// Records where a press puts the caret in an editor. In a text area, its place matters only if the
// page goes on to change the text: a toolbar's button works on the selection, or inserts there.

/**
 * A place in an editor, unless it is known by words that the person may have typed. Those may differ
 * on the next run.
 * @param {Element} editor
 * @param {TextPlace | null} place
 */
const lastingPlace = (editor, place) =>
  !place?.length || !typedInEditors.has(editor) ? place : null;

/**
 * After a press between two lines, reports the one that the editor chose. A fraction of a pixel
 * decides that, and an editor may decide otherwise than the browser.
 * @param {Element} editor
 * @param {Point} pressed
 */
function reportLineChosen(editor, pressed) {
  const selection = getSelection();
  const node = selection?.isCollapsed && selection.anchorNode;
  if (!node || !editor.contains(node)) return;

  const { y, height } = selection.getRangeAt(0).getBoundingClientRect();
  const middle = y + height / 2;
  const distance = Math.abs(pressed.y - middle);
  if (distance < height / 3 || distance >= height) return;

  report({
    kind: 'line_chosen',
    at: offsetIn(editor.getBoundingClientRect(), { x: pressed.x, y: middle }),
    caret: lastingPlace(editor, placeOfCaret(editor, node, selection.anchorOffset)),
  });
}

/**
 * Where the person last left the caret.
 * @type {{ field: HTMLTextAreaElement, text: string, start: number, end: number, at: number,
 *   wasTyped: boolean } | null}
 */
let lastCaret = null;

/** @param {Element | null} field */
function noteCaret(field) {
  if (!(field instanceof HTMLTextAreaElement) || takesRawKeys(field) || isSecret(field)) return;

  const { value: text, selectionStart: start, selectionEnd: end } = field;
  const wasTyped = lastCaret?.field === field && lastCaret.text !== text;
  lastCaret = { field, text, start, end, at: performance.now(), wasTyped };
}

/**
 * A place in a text by its words, or null if those stand there twice.
 * @param {{ text: string, start: number, end: number }} selection
 * @returns {Caret | null}
 */
function placeOfSelection({ text, start, end }) {
  if (start === end && start === text.length) return 'end';
  if (start === end && start === 0) return 'start';

  // Only whole words are kept, so that a secret among them is recognised.
  const near = text.slice(0, Math.max(0, end - CHARACTERS_OF_PLACE));
  const from = start < end ? start : Math.max(near.lastIndexOf(' '), near.lastIndexOf('\n')) + 1;
  const words = text.slice(from, end);
  if (onlyIndexOf(text, words) < 0) return null;
  return start < end ? { over: words } : { after: words };
}

/** Reports the caret's last place, if the page has changed the text since. */
function reportRewriting() {
  const noted = lastCaret;
  if (!noted || noted.field.value === noted.text || fieldTyping?.pending) return;
  lastCaret = null;
  if (fieldTyping?.field === noted.field) fieldTyping = null;

  // A page empties a field once it has sent it, and a replay's typing leaves the caret at its end.
  if (!noted.field.value || noted.wasTyped) return;

  const caret = placeOfSelection(noted);
  const ms_ago = Math.round(performance.now() - noted.at);
  if (caret) report({ kind: 'rewritten', target: describe(noted.field), caret, ms_ago });
  else reportUnrecordable('the place of the caret, since no whole words tell it');
}

listen(
  'pointerup',
  (event) => {
    const [pressed] = event.composedPath();
    if (isPersonsInput(event) && pressed instanceof Element) setTimeout(noteCaret, 0, pressed);
  },
  true,
);
setInterval(reportRewriting, LOOK_AT_FIELDS_MS);
