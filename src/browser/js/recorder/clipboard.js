// Records what is taken out of a page: where copied text came from, what is pasted, and printing.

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
  const start =
    startContainer instanceof Element ? startContainer : parentElementOf(startContainer);
  const element = closestWhere(start, (at) => tidy(shownText(at)).includes(text));
  return element && { element, text };
}

/**
 * The element that shows a text, or else null. Of several, it is the nearest to the last click.
 * @param {string} text
 */
function sourceOf(text) {
  const isOnScreen = (/** @type {Element} */ element) => {
    const { right, bottom, width } = element.getBoundingClientRect();
    const isVisible = element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
    return isVisible && width > 2 && right + scrollX > 0 && bottom + scrollY > 0;
  };
  // A page copies out of a field that it adds for that moment, and that has never been scanned.
  const fields = queryAll('input, textarea').filter(
    (field) => view.shown.has(field) && isTextField(field) && !holdsSecret(field),
  );
  const showing = [...fields, ...elementsContaining(text).filter(hasOwnText)].filter((element) => {
    const whole = tidy(readElement(numberOf(element)));
    return whole.includes(text) && whole.length <= LONGEST_SOURCE && isOnScreen(element);
  });

  const innermost = showing.filter((one) => !showing.some((to) => to !== one && holds(one, to)));
  const around = closestWhere(lastAim.element, (at) => innermost.some((one) => holds(at, one)));
  return innermost.find((element) => !around || holds(around, element)) ?? null;
}

/**
 * Reports text that the page's own script has put on the clipboard.
 * @param {string} text
 */
function reportCopiedByPage(text) {
  if (!text) return;
  const source = sourceOf(text);
  const whole = source ? readElement(numberOf(source)) : '';
  report({ kind: 'copied_by_page', source: source && describe(source), text, whole });
}

/** Whether the page copies in answer to a click, as a Copy button does. */
let isClickUnderWay = false;

function noteClick() {
  isClickUnderWay = true;
  setTimeout(() => (isClickUnderWay = false));
}

/**
 * Runs after the page's listeners, which may have put other text in place of the selection.
 * @param {ClipboardEvent} event
 */
function recordReplacedCopy(event) {
  if (isClickUnderWay && event.defaultPrevented) {
    reportCopiedByPage(tidy(event.clipboardData?.getData('text/plain')));
  }
}

/** @param {ClipboardEvent} event */
function recordCopy(event) {
  if (!isPersonsInput(event)) return;
  if (isClickUnderWay) {
    const focused = focusedElement();
    const isSecretField = isTextField(focused) && holdsSecret(focused);
    return reportCopiedByPage(isSecretField ? '' : tidy(getSelection()?.toString()));
  }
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

listen('click', noteClick, true);
listen('retread-copy', (event) => reportCopiedByPage(tidy(Reflect.get(event, 'detail'))), true);
listen('copy', recordCopy, true);
listen('copy', recordReplacedCopy);
listen('paste', recordPaste, true);

// A page that prints itself has a document to give, though it downloads none.
listen('beforeprint', () => {
  emit({ kind: 'printing' });
});
