// Records where copied text came from, and what is pasted.

/** A value is copied out of no more text than this. */
const LONGEST_SOURCE = 300;

/** The selected text, and the smallest element that shows all of it. @returns {{ element: Element, text: string } | null} */
function selectedText() {
  const focused = focusedElement();
  if (focused && takesKeys(focused)) return null;
  const text = tidy(getSelection()?.toString());
  if (!text) return null;
  if (isTextField(focused)) return holdsSecret(focused) ? null : { element: focused, text };
  const start = getSelection()?.getRangeAt(0).startContainer;
  const element = closestWhere(
    start instanceof Element ? start : (start?.parentElement ?? null),
    (at) => tidy(shownText(at)).includes(text),
  );
  return element && { element, text };
}

listen(
  'copy',
  (event) => {
    const selected = isPersonal(event) && selectedText();
    const whole = selected ? readElement(numberOf(selected.element)) : '';
    if (!selected || whole.length > LONGEST_SOURCE) return;
    flushTyping();
    report({ kind: 'copied', target: describe(selected.element), text: selected.text, whole });
  },
  true,
);

listen(
  'paste',
  (event) => {
    const [element, text] = [focusedElement(), event.clipboardData?.getData('text/plain')];
    if (!isPersonal(event) || !element) return;
    if (event.clipboardData?.files.length)
      report({ kind: 'warning', text: 'a pasted picture or file' });
    else if (text && takesKeys(element)) typeInEditor(element, text, 'paste');
    else if (isTextField(element))
      Object.assign(typingIn(element), { typed: null, pasted: tidy(text) });
  },
  true,
);
