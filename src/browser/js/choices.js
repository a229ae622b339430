// Controls that may have taken over from a link or a radio button that has gone.

/**
 * Mirrors `Offer` in Rust: the one select that has an option of this name, with the
 * button that would apply it.
 * @param {string} name
 * @param {string | null} field For a form's own choice, in any form: its `name`, if that is known.
 */
function selectOffering(name, field) {
  // A live count is no part of an option's name.
  const hasName = (/** @type {HTMLOptionElement} */ option) =>
    fold(option.label.replace(/\s*\(\d+\)\s*$/, '')) === fold(name);
  const mayStandForIt = (/** @type {Element} */ select) => {
    if (field) return attribute(select, 'name') === field;
    const editsRecord = !!closestTo(select, 'form[method=post i]');
    const row = closestTo(select, TABLE_ROWS);
    return !(row && isRowOfData(row)) && (field === '' || !editsRecord);
  };

  const selects = queryAll('select').filter(
    (select) =>
      select instanceof HTMLSelectElement &&
      [...select.options].some(hasName) &&
      mayStandForIt(select),
  );
  if (selects.length !== 1) return null;

  const form = closestTo(selects[0], 'form');
  const submit = form && queryAll(SUBMIT_BUTTONS, form).find(isRendered);
  return { select: factsOf(selects[0]), submit: submit ? factsOf(submit) : null };
}
