// Records typing, key presses, and the values that controls reach.
//
// A native field is recorded by its value, which is read once the page has handled each key press.
// An editor has no value that could be set again, so it is recorded by the text that was typed.

const MODIFIER_KEYS = wordSet(
  'Shift Control Alt Meta AltGraph CapsLock NumLock Dead Process Unidentified',
);
const CARET_KEYS = wordSet('ArrowLeft ArrowRight Home End Backspace Delete Insert');
const NON_TEXT_INPUT_TYPES = wordSet('button checkbox radio file submit reset image');
const SCRIPTED_INPUT = /^(insert(Text|LineBreak|Paragraph)|deleteContent)/;
/** In inputs of other types, such as numbers and dates, the up and down arrows change the value. */
const PLAIN_TEXT_INPUT_TYPES = wordSet('text search email url tel password');

/**
 * The state of typing in a native field.
 * @typedef {object} FieldTyping
 * @property {HTMLInputElement | HTMLTextAreaElement} field
 * @property {ReturnType<typeof describe>} target The field as it was before the typing.
 * @property {string} reported The value that was last reported, or the one that it began with.
 * @property {string} original What it began with, unless that has been typed over since.
 * @property {string[]} ends The start and the end of what it began with.
 * @property {boolean} keyed Whether any of the text was typed with keys.
 * @property {boolean} pending Whether there has been input since the value was last read.
 * @property {boolean} first Whether no value has been reported yet.
 * @property {string} character The character of the pending key press, if it has one.
 * @property {string | null} expected What that would make of the value, were there no input mask.
 * @property {boolean} masked Whether the page has made something else of a key press.
 * @property {string | null} typed What the key presses alone spell, or null if that is not known.
 * @property {string | null} pasted
 */

/**
 * The state of typing in an editor.
 * @typedef {object} EditorTyping
 * @property {Element} element
 * @property {ReturnType<typeof describe>} target The editor as it was before the typing.
 * @property {boolean} keyReported Whether the text of the key that is down has been reported.
 */

/** @type {FieldTyping | null} */
let fieldTyping = null;
/** @type {EditorTyping | null} */
let editorTyping = null;
/** Whether the person has moved the focus with Tab, so that it was not the page that did. */
let focusedByTab = false;
/** @type {WeakSet<Element>} */
const typedInEditors = new WeakSet();

/**
 * The files that were chosen. Only the protocol can tell their paths, so Rust asks for each.
 * @type {File[]}
 */
const chosenFiles = [];
api.chosenFile = (/** @type {number} */ index) => chosenFiles[index];

/**
 * @param {Element | null} element
 * @returns {element is HTMLInputElement | HTMLTextAreaElement}
 */
const isTextField = (element) =>
  element instanceof HTMLTextAreaElement ||
  (element instanceof HTMLInputElement && !NON_TEXT_INPUT_TYPES.has(element.type));

/** @param {HTMLTextAreaElement} area */
function isConcealedTextArea(area) {
  const isTiny = (/** @type {Element} */ box) => box.clientHeight < 4 || box.clientWidth < 4;
  if (isTiny(area) || getComputedStyle(area).opacity === '0') return true;

  const parent = parentElementOf(area);
  return parent !== null && isTiny(parent) && getComputedStyle(parent).overflow === 'hidden';
}

/**
 * Whether it is an editor. Some code editors take key presses through a concealed text area, whose
 * value is not their text.
 * @param {Element} element
 */
function takesRawKeys(element) {
  if (isEditor(element) || Reflect.get(element, 'editContext')) return true;
  return element instanceof HTMLTextAreaElement && isConcealedTextArea(element);
}

/**
 * Describes the focused element, with `focused` set only if the page put the focus there.
 * @param {Element} element
 */
function describeFocused(element) {
  const target = describeTarget(element);
  if (focusedByTab || lastAim.element === element) target.element.focused = false;
  return target;
}

/** @param {string} key A `KeyboardEvent.key`. */
const keyPressName = (key) => (key === ' ' ? 'Space' : key);

/** Reports the value of the field that is being typed in, if there has been input since. */
function reportValue() {
  const state = fieldTyping;
  if (!state?.pending) return;
  const { field, target, character } = state;
  state.pending = false;
  state.character = '';
  noteCaret(field);

  // The page took the text out of the field at this character, as a list of tags does at a comma.
  const wasEmptied = character && !field.value && state.reported && !state.first;
  if (wasEmptied && !holdsSecret(field)) {
    fieldTyping = null;
    report({ kind: 'key', target, key: keyPressName(character), listing: false });
    return;
  }

  if (state.expected !== null && state.expected !== field.value) state.masked = true;
  state.expected = null;
  if (field.value === state.reported) return;
  const isEdit = state.ends.some((end) => field.value.includes(end));
  if (field.value.length < state.original.length && !isEdit) state.original = '';

  report(holdsSecret(field) ? secretEventFor(state) : valueEventFor(state));
  state.reported = field.value;
  state.first = false;
}

/** @param {FieldTyping} state */
function secretEventFor({ field, target }) {
  const purpose = attribute(field, 'autocomplete').split(' ').at(-1);
  return { kind: 'secret', target, purpose, value: field.value, boxed: field.maxLength === 1 };
}

/** @param {FieldTyping} state */
function valueEventFor({ field, target, original, keyed, typed, masked, first, pasted }) {
  return {
    kind: 'value',
    target,
    value: field.value,
    original,
    keyed,
    typed: masked ? typed : null,
    masked,
    first,
    pasted,
  };
}

/** Reports any pending value, before a gesture of another kind. */
function endTyping() {
  reportValue();
  fieldTyping = null;
  editorTyping = null;
  focusedByTab = false;
}

/** A text that keeps this many characters from one end of an earlier one is an edit of that. */
const CHARACTERS_OF_END = 12;

/** @param {string} text */
const endsOf = (text) =>
  text.length > CHARACTERS_OF_END
    ? [text.slice(0, CHARACTERS_OF_END), text.slice(-CHARACTERS_OF_END)]
    : [];

/**
 * Notes input in a field, and has its value reported once the page has handled that.
 * @param {HTMLInputElement | HTMLTextAreaElement} field
 */
function typingIn(field) {
  if (fieldTyping?.field === field) {
    continueGesture(field);
  } else {
    reportValue();
    // A secret must be known as one before anything about its field is reported.
    holdsSecret(field);
    beginGesture(field);
    fieldTyping = {
      field,
      target: describeFocused(field),
      reported: field.value,
      original: field.value,
      ends: endsOf(field.value),
      keyed: false,
      pending: false,
      first: true,
      character: '',
      expected: null,
      masked: false,
      typed: '',
      pasted: null,
    };
  }

  fieldTyping.pending = true;
  setTimeout(reportValue);
  return fieldTyping;
}

/**
 * @param {Element} element
 * @param {string} text
 * @param {'key' | 'paste' | 'other'} source
 */
function typeInEditor(element, text, source) {
  if (editorTyping?.element === element) {
    continueGesture(element);
  } else {
    beginGesture(element);
    editorTyping = { element, target: describeFocused(element), keyReported: false };
  }

  editorTyping.keyReported = source === 'key';
  typedInEditors.add(element);
  report({ kind: 'text', target: editorTyping.target, text, pasted: source === 'paste' });
}

/**
 * Whether Control or Meta is held. Windows reports AltGr, which types characters, as Control too.
 * @param {KeyboardEvent} event
 */
const isCommandPress = (event) =>
  (event.ctrlKey || event.metaKey) && !event.getModifierState('AltGraph');

/** @param {KeyboardEvent} event */
const isPrintablePress = (event) => [...event.key].length === 1 && !isCommandPress(event);

/**
 * Whether a key press only edits a native field, and so is part of filling it.
 * @param {HTMLInputElement | HTMLTextAreaElement} field
 * @param {KeyboardEvent} event
 */
function onlyEditsField(field, event) {
  const { key } = event;
  // Backspace in an empty field is for the page: it may remove the last tag from a list.
  if (field.readOnly || (key === 'Backspace' && !field.value)) return false;
  if (isPrintablePress(event) || CARET_KEYS.has(key)) return true;

  const isEditingShortcut = (event.ctrlKey || event.metaKey) && /^[acvxzy]$/i.test(key);
  // In one line of plain text, up and down choose among suggestions.
  const isVertical = /^Arrow(Up|Down)$|^Page/.test(key);
  const isPlainLine = field instanceof HTMLInputElement && PLAIN_TEXT_INPUT_TYPES.has(field.type);
  return isEditingShortcut || (isVertical && !isPlainLine);
}

/**
 * Follows what a key press should do to a field, so that an input mask can be detected.
 * @param {HTMLInputElement | HTMLTextAreaElement} field
 * @param {KeyboardEvent} event
 */
function followFieldEdit(field, event) {
  const { key } = event;
  reportValue();
  const state = typingIn(field);

  if (isPrintablePress(event)) {
    state.character = key;
    state.keyed = true;
    if (state.typed !== null) state.typed += key;

    const { value, selectionStart, selectionEnd } = field;
    if (selectionStart !== null && selectionEnd !== null) {
      state.expected = value.slice(0, selectionStart) + key + value.slice(selectionEnd);
    }
  } else if (key === 'Backspace') {
    state.typed = state.typed?.slice(0, -1) ?? null;
  } else {
    // After "select all" the text starts again. After anything else the caret may be anywhere.
    const selectsAll = /^a$/i.test(key);
    state.typed = selectsAll ? '' : null;
  }
}

/**
 * Tab mostly just moves the focus. A page that takes it for itself, as a grid does, needs it.
 * @param {KeyboardEvent} event
 */
function followTab(event) {
  focusedByTab = true;
  setTimeout(() => event.defaultPrevented && report({ kind: 'tab_taken' }));
}

/**
 * Reports a key press as a step of its own.
 * @param {Element} element
 * @param {KeyboardEvent} event
 */
function reportKeyPress(element, event) {
  reportValue();
  beginGesture(element);
  const listing = element.ariaExpanded === 'true' || takesRawKeys(element);
  const picked = listing && /^(Enter|Tab)$/.test(event.key) ? activeSuggestion(element) : null;

  // A character has Shift in it already.
  const modifiers = modifiersOf(event).filter(
    (name) => name !== 'Shift' || !isPrintablePress(event),
  );
  report({
    kind: 'key',
    target: element === document.body ? null : describeFocused(element),
    key: [...modifiers, keyPressName(event.key)].join('+'),
    listing,
    picks: picked ? labelOf(picked) : '',
  });

  editorTyping = null;
  if (event.key === 'Tab') followTab(event);
  if (event.key === ' ') watchToggle(element);
}

/**
 * @param {Element} editor
 * @param {KeyboardEvent} event
 */
function recordKeyInEditor(editor, event) {
  // A paste is recorded by its own event, which has the text.
  if (isCommandPress(event) && /^v$/i.test(event.key)) return;

  if (isPrintablePress(event)) {
    typeInEditor(editor, event.key, 'key');
  } else if (event.key === 'Enter' && !modifiersOf(event).length && !hasRaisedSomething(editor)) {
    typeInEditor(editor, '\n', 'key');
  } else {
    reportKeyPress(editor, event);
  }
}

/** @param {KeyboardEvent} event */
function recordKeyDown(event) {
  const element = focusedElement();
  if (!isPersonsInput(event) || isPicking() || !element) return;
  if (event.isComposing || MODIFIER_KEYS.has(event.key)) return;
  endPadPress();

  if (takesRawKeys(element)) {
    recordKeyInEditor(element, event);
  } else if (isTextField(element) && onlyEditsField(element, event)) {
    followFieldEdit(element, event);
  } else {
    reportKeyPress(element, event);
  }
}

function recordKeyUp() {
  if (editorTyping) editorTyping.keyReported = false;
}

/**
 * Records text that arrives with no key press of its own: by an input method, dictation or a paste.
 * @param {InputEvent} event
 */
function recordBeforeInput(event) {
  const element = focusedElement();
  if (!isPersonsInput(event) || !element) return;

  if (takesRawKeys(element)) {
    const isUnreportedText = event.inputType === 'insertText' && !editorTyping?.keyReported;
    if (isUnreportedText && event.data) typeInEditor(element, event.data, 'other');
    return;
  }

  if (isTextField(element) && !fieldTyping?.pending) typingIn(element).typed = null;
  if (element instanceof HTMLTextAreaElement && event.inputType === 'insertLineBreak') {
    report({ kind: 'line_break' });
  }
}

/** @param {CompositionEvent} event */
function recordComposedText(event) {
  const element = focusedElement();
  if (isInToolbar(event) || !element || !event.data) return;
  if (takesRawKeys(element)) typeInEditor(element, event.data, 'other');
}

/** @param {HTMLSelectElement} select */
function reportChosenOptions(select) {
  continueGesture(select);
  const options = [...select.selectedOptions].map(({ label, value }) => [
    tidy(label),
    value.toWellFormed(),
  ]);
  report({ kind: 'chosen', target: describe(select), options });
}

/** @param {HTMLInputElement} input */
function reportChosenFiles(input) {
  continueGesture(input);
  const indices = [];
  for (const file of input.files ?? []) {
    indices.push(chosenFiles.length);
    chosenFiles.push(file);
  }
  report({ kind: 'files', target: describe(input), files: indices });
}

/**
 * Records the new state of a native control.
 * @param {Event} event
 */
function recordInput(event) {
  const [source] = event.composedPath();
  const isMeant = isPersonsInput(event) || ownEvents.has(event);
  if (!isMeant || !(source instanceof Element)) return;
  // An event's path leaves out what is inside a closed shadow root.
  const element = closedRoots.has(source) ? focusedElement() : source;

  if (element instanceof HTMLSelectElement) {
    reportChosenOptions(element);
  } else if (element instanceof HTMLInputElement && element.type === 'file') {
    reportChosenFiles(element);
  } else if (element instanceof HTMLInputElement && checkedState(element) !== null) {
    report({ kind: 'checked', target: describe(element), checked: element.checked });
  } else if (isTextField(element) && !takesRawKeys(element) && !fieldTyping?.pending) {
    if (lastPressWasOnPad && holdsSecret(element)) return;
    // A person's typing announces itself first. This is a script's, by `execCommand`.
    const isCommand = event instanceof InputEvent && SCRIPTED_INPUT.test(event.inputType);
    if (isCommand) return reportRewriting();

    // A picker or autofill changed it, with no key press. The old value is gone already, so
    // `reported` is set to something that is sure to differ from the new one.
    const state = typingIn(element);
    state.typed = null;
    state.reported = `${element.value}\0`;
    if (state.first) state.original = '';
  }

  // The page may send a request for this input before its value has been reported.
  if (fieldTyping?.first && fieldTyping.pending) report({ kind: 'typing' });
}

/**
 * From outside, a page's call to `history.back()` looks like the browser's own back button.
 * @param {{ navigationType: string, userInitiated: boolean }} event
 */
function reportScriptedTraversal(event) {
  if (event.navigationType === 'traverse' && !event.userInitiated) emit({ kind: 'traversal' });
}

listen('keydown', recordKeyDown, true);
listen('keyup', recordKeyUp, true);
// The next gesture is in another frame, which this one does not hear of.
listen('blur', endTyping);
listen('beforeinput', recordBeforeInput, true);
listen('compositionend', recordComposedText, true);
listen('input', recordInput, true);
Reflect.get(globalThis, 'navigation')?.addEventListener('navigate', reportScriptedTraversal);
