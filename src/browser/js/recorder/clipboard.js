// Records where copied text came from, and what is pasted.

/** An element with more text than this is prose, and no source for a value. */
const LONGEST_SOURCE = 300;

/**
 * The selected text, and the smallest element that shows all of it.
 * @returns {{ element: Element, text: string } | null}
 */
function selectedText() {
  const focused = focusedElement();
  if (focused && takesRawKeys(focused)) return null;

  const selection = getSelection();
  const text = tidy(selection?.toString());
  if (!selection || !text) return null;
  if (isTextField(focused)) return holdsSecret(focused) ? null : { element: focused, text };

  const { startContainer } = selection.getRangeAt(0);
  const start = startContainer instanceof Element ? startContainer : startContainer.parentElement;
  const element = closestWhere(start, (at) => tidy(shownText(at)).includes(text));
  return element && { element, text };
}

/** @param {ClipboardEvent} event */
function recordCopy(event) {
  if (!isPersonsInput(event)) return;
  const selected = selectedText();
  if (!selected) return;

  const whole = readElement(numberOf(selected.element));
  if (whole.length > LONGEST_SOURCE) return;

  endTyping();
  report({ kind: 'copied', target: describe(selected.element), text: selected.text, whole });
}

/** @param {ClipboardEvent} event */
function recordPaste(event) {
  const element = focusedElement();
  if (!isPersonsInput(event) || !element) return;

  const text = event.clipboardData?.getData('text/plain');
  if (event.clipboardData?.files.length) {
    reportUnrecordable('a pasted picture or file');
  } else if (text && takesRawKeys(element)) {
    typeInEditor(element, text, 'paste');
  } else if (isTextField(element)) {
    const state = typingIn(element);
    state.typed = null;
    state.pasted = tidy(text);
  }
}

listen('copy', recordCopy, true);
listen('paste', recordPaste, true);
