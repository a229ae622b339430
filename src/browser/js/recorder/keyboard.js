// Records typing, keys, and the values that controls reach.

const MODIFIER_KEYS = wordSet(
  'Shift Control Alt Meta AltGraph CapsLock NumLock Dead Process Unidentified',
);
const CARET_KEYS = wordSet('ArrowLeft ArrowRight Home End Backspace Delete Insert');

/**
 * The field being typed in. `typed` follows the keys alone, to be compared with what an input mask makes of them.
 * @type {{ field: HTMLInputElement | HTMLTextAreaElement, target: ReturnType<typeof describe>, reported: string, typed: string | null, expected: string | null, key: string, pasted: string | null, masked: boolean, touched: boolean, first: boolean } | null}
 */
let typing = null;
/** The editor being typed in, and whether the last key already gave its text. @type {{ element: Element, target: ReturnType<typeof describe>, keyed: boolean } | null} */
let editing = null;
/** Files that were chosen. Only the protocol can tell their paths. @type {File[]} */
const chosenFiles = [];
/** Whether the person moved the focus by keyboard, so that it did not come from the last step. */
let tabbed = false;
api.chosenFile = (/** @type {number} */ index) => chosenFiles[index];

/** @param {Element | null} element @returns {element is HTMLInputElement | HTMLTextAreaElement} */
const isTextField = (element) =>
  element instanceof HTMLTextAreaElement ||
  (element instanceof HTMLInputElement &&
    !['button', 'checkbox', 'radio', 'file', 'submit', 'reset', 'image'].includes(element.type));

/** Some code editors take keys through a hidden text area, whose value is not their text. @param {Element} element */
function takesKeys(element) {
  if (isEditor(element) || Reflect.get(element, 'editContext')) return true;
  const tiny = (/** @type {Element} */ box) => box.clientHeight < 4 || box.clientWidth < 4;
  return (
    element instanceof HTMLTextAreaElement &&
    (tiny(element) ||
      getComputedStyle(element).opacity === '0' ||
      (!!element.parentElement &&
        tiny(element.parentElement) &&
        getComputedStyle(element.parentElement).overflow === 'hidden'))
  );
}

/** @param {Element} element */
function describeFocused(element) {
  const target = describe(element);
  target.element.focused &&= !tabbed && lastAim.element !== element;
  return target;
}

/** Reports the field's value once the page has had its say. */
function reportValue() {
  if (!typing?.touched) return;
  const { field, target, typed, key } = typing;
  [typing.touched, typing.key] = [false, ''];
  // The page took the text out of the field at this key, as a list of tags does at a comma.
  if (key && !field.value && typing.reported && !typing.first && !holdsSecret(field)) {
    typing = null;
    report({ kind: 'key', target, key: key === ' ' ? 'Space' : key, listing: false });
    return;
  }
  typing.masked ||= typing.expected !== null && typing.expected !== field.value;
  typing.expected = null;
  if (field.value === typing.reported) return;
  const { first } = typing;
  [typing.reported, typing.first] = [field.value, false];
  const secret = holdsSecret(field);
  const purpose = attribute(field, 'autocomplete').split(' ').at(-1);
  report(
    secret
      ? { kind: 'secret', target, purpose, empty: !field.value, boxed: field.maxLength === 1 }
      : {
          kind: 'value',
          target,
          value: field.value,
          typed: typing.masked ? typed : null,
          masked: typing.masked,
          first,
          pasted: typing.pasted,
        },
  );
}

function flushTyping() {
  reportValue();
  typing = null;
  editing = null;
  tabbed = false;
}

/** @param {HTMLInputElement | HTMLTextAreaElement} field */
function typingIn(field) {
  if (typing?.field === field) {
    continueGesture(field);
  } else {
    reportValue();
    holdsSecret(field);
    beginGesture(field);
    typing = {
      field,
      target: describeFocused(field),
      reported: field.value,
      typed: '',
      expected: null,
      key: '',
      pasted: null,
      masked: false,
      touched: false,
      first: true,
    };
  }
  typing.touched = true;
  setTimeout(reportValue);
  return typing;
}

/** @param {Element} element @param {string} text @param {'key' | 'paste' | 'other'} by */
function typeInEditor(element, text, by) {
  if (editing?.element === element) continueGesture(element);
  else beginGesture(element);
  editing = {
    element,
    target: editing?.element === element ? editing.target : describeFocused(element),
    keyed: by === 'key',
  };
  report({ kind: 'text', target: editing.target, text, pasted: by === 'paste' });
}

/** A key that only edits a plain field is part of filling it. Returns whether it was one. @param {HTMLInputElement | HTMLTextAreaElement} field @param {KeyboardEvent} event @param {boolean} printable */
function editsField(field, event, printable) {
  const { key } = event;
  const multiline = field instanceof HTMLTextAreaElement;
  const shortcut = (event.ctrlKey || event.metaKey) && /^[acvxzy]$/i.test(key);
  const stepping =
    /^Arrow(Up|Down)$|^Page/.test(key) &&
    (multiline || !/^(text|search|email|url|tel|password)$/.test(field.type));
  if (
    field.readOnly ||
    (key === 'Backspace' && !field.value) ||
    !(printable || shortcut || stepping || CARET_KEYS.has(key))
  )
    return false;
  reportValue();
  const state = typingIn(field);
  if (printable) {
    state.key = key;
    const [start, end] = [field.selectionStart, field.selectionEnd];
    if (start !== null && end !== null)
      state.expected = field.value.slice(0, start) + key + field.value.slice(end);
    if (state.typed !== null) state.typed += key;
  } else if (key === 'Backspace') state.typed = state.typed?.slice(0, -1) ?? null;
  else state.typed = /^a$/i.test(key) ? '' : null;
  return true;
}

listen(
  'keydown',
  (event) => {
    const element = focusedElement();
    if (
      !isPersonal(event) ||
      isPicking() ||
      !element ||
      event.isComposing ||
      MODIFIER_KEYS.has(event.key)
    )
      return;
    const { key } = event;
    const command = (event.ctrlKey || event.metaKey) && !event.getModifierState('AltGraph');
    const printable = [...key].length === 1 && !command;
    if (takesKeys(element)) {
      if (printable || (key === 'Enter' && !modifiersOf(event).length))
        return typeInEditor(element, printable ? key : '\n', 'key');
      if (command && /^v$/i.test(key)) return undefined;
    } else if (isTextField(element) && editsField(element, event, printable)) return undefined;
    reportValue();
    const wasTabbed = tabbed;
    beginGesture(element);
    const target = element === document.body ? null : describeFocused(element);
    const modifiers = modifiersOf(event).filter((name) => name !== 'Shift' || !printable);
    report({
      kind: 'key',
      target,
      key: [...modifiers, key === ' ' ? 'Space' : key].join('+'),
      listing: element.ariaExpanded === 'true' || takesKeys(element),
    });
    editing = null;
    tabbed = wasTabbed || key === 'Tab';
    if (key === ' ') watchToggle(element);
    return undefined;
  },
  true,
);

listen(
  'keyup',
  () => {
    if (editing) editing.keyed = false;
  },
  true,
);

// Text that arrives with no key of its own: an input method, dictation, a paste.
listen(
  'beforeinput',
  (event) => {
    const element = focusedElement();
    if (!isPersonal(event) || !element) return;
    if (!takesKeys(element)) {
      if (isTextField(element) && !typing?.touched) typingIn(element).typed = null;
      if (element instanceof HTMLTextAreaElement && event.inputType === 'insertLineBreak')
        report({ kind: 'line_break' });
    } else if (event.inputType === 'insertText' && event.data && !editing?.keyed)
      typeInEditor(element, event.data, 'other');
  },
  true,
);

listen(
  'compositionend',
  (event) => {
    const element = focusedElement();
    if (!isInToolbar(event) && element && takesKeys(element) && event.data)
      typeInEditor(element, event.data, 'other');
  },
  true,
);

listen(
  'input',
  (event) => {
    const [first] = event.composedPath();
    if (!isPersonal(event) || !(first instanceof Element)) return;
    const element = closedRoots.has(first) ? focusedElement() : first;
    if (element instanceof HTMLSelectElement) {
      continueGesture(element);
      report({
        kind: 'chosen',
        target: describe(element),
        labels: [...element.selectedOptions].map((option) => tidy(option.label)),
      });
    } else if (element instanceof HTMLInputElement && element.type === 'file') {
      continueGesture(element);
      const files = [...(element.files ?? [])].map((file) => chosenFiles.push(file) - 1);
      report({ kind: 'files', target: describe(element), files });
    } else if (element instanceof HTMLInputElement && checkedState(element) !== null) {
      report({ kind: 'checked', target: describe(element), checked: element.checked });
    } else if (isTextField(element) && !takesKeys(element) && !typing?.touched) {
      // A picker or autofill changed it, with no key.
      const state = typingIn(element);
      [state.typed, state.reported] = [null, `${element.value}\0`];
    }
  },
  true,
);

// The browser's own back button and a page's call to history.back() look alike from outside.
Reflect.get(globalThis, 'navigation')?.addEventListener(
  'navigate',
  (/** @type {{ navigationType: string, userInitiated: boolean }} */ event) => {
    if (event.navigationType === 'traverse' && !event.userInitiated) emit({ kind: 'traversal' });
  },
);
