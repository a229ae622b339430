// Controls that may have taken over from a link or a radio button that has gone.

/**
 * Mirrors `Offer` in Rust: the one select that has an option of this name and edits no record, with
 * the button that would apply it.
 * @param {string} name
 * @param {string} field The `name` of the radio button that it may stand for, in any form.
 */
function selectOffering(name, field) {
  // A live count is no part of an option's name.
  const hasName = (/** @type {HTMLOptionElement} */ option) =>
    fold(option.label.replace(/\s*\(\d+\)\s*$/, '')) === fold(name);
  const onlyAsks = (/** @type {Element} */ select) =>
    field
      ? attribute(select, 'name') === field
      : !isListed(select) && !closestTo(select, 'form[method=post i]');

  const selects = queryAll('select').filter(
    (select) =>
      select instanceof HTMLSelectElement && [...select.options].some(hasName) && onlyAsks(select),
  );
  if (selects.length !== 1) return null;

  const form = closestTo(selects[0], 'form');
  const submit = form && queryAll(SUBMIT_BUTTONS, form).find(isRendered);
  return { select: factsOf(selects[0]), submit: submit ? factsOf(submit) : null };
}
