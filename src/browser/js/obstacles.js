// What hides or covers an element, and the controls that would clear the way.

/**
 * The controls that would show a hidden or folded element, outermost first.
 * @param {number} node
 */
function openersOf(node) {
  const target = liveElement(node);
  const folded = lineage(target)
    .filter(
      (at) =>
        !isRendered(at) ||
        at.ariaHidden === 'true' ||
        at.matches('details:not([open])') ||
        at.clientHeight + at.clientWidth === 0 ||
        (at.clientHeight === 0 && at.scrollHeight > 0),
    )
    .reverse();
  /** @type {Element[]} */
  const openers = [];
  for (const box of folded) {
    const id = CSS.escape(attribute(box, 'id'));
    const controls = id
      ? rootOf(box).querySelectorAll(
          `[aria-controls~="${id}"], [href="#${id}"], [data-target="#${id}"], [data-bs-target="#${id}"], [popovertarget="${id}"]`,
        )
      : [];
    const before = box.previousElementSibling;
    const beside = before
      ? [before, ...before.querySelectorAll(CONTROLS)].filter(isControl).slice(-1)
      : [];
    openers.push(
      ...controls,
      ...box.querySelectorAll(':scope > summary'),
      ...(roleOf(box) === 'tabpanel' ? referenced(box, 'aria-labelledby') : []),
      ...beside,
    );
  }
  const rest = closestWhere(parentOf(target), isRendered);
  return {
    clicks: [...new Set(openers)]
      .filter((opener) => opener !== target && isRendered(opener))
      .map(factsOf),
    hover:
      rest && rest !== document.body && rest.getBoundingClientRect().height < 200
        ? factsOf(rowOf(rest) ?? rest)
        : null,
  };
}

/**
 * The words and controls of the notice that an element is, or is in. A backdrop's own dialog often
 * stands beside it.
 * @param {number} node
 */
function describeCover(node) {
  const element = liveElement(node);
  let cover =
    dialogOf(element) ??
    lineage(element)
      .filter((at) => /fixed|sticky/.test(getComputedStyle(at).position))
      .at(-1) ??
    element;
  if (isControl(cover))
    cover =
      closestWhere(cover, (at) => getComputedStyle(at).position === 'absolute' && !isControl(at)) ??
      cover;
  const controlsIn = (/** @type {Element} */ box) =>
    queryAll(CONTROLS).filter((control) => holds(box, control) && isRendered(control));
  if (!controlsIn(cover).length) {
    cover =
      [cover.nextElementSibling, cover.previousElementSibling].find(
        (box) =>
          box && /fixed|absolute/.test(getComputedStyle(box).position) && controlsIn(box).length,
      ) ?? cover;
  }
  return {
    text: cut(tidy(`${attribute(cover, 'aria-label')} ${shownText(cover)}`), 600),
    controls: controlsIn(cover).slice(0, 30).map(factsOf),
  };
}
