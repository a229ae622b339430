// The option that Enter picks from an open list of suggestions.

/**
 * The options on show for a field: those of the list that it names, or else any.
 * @param {Element} field
 */
function suggestionsFor(field) {
  const lists = [...referenced(field, 'aria-controls'), ...referenced(field, 'aria-owns')];
  const own = lists.flatMap((list) => queryAll('[role=option]', list));
  return (own.length ? own : queryAll('[role=option]')).filter(isRendered);
}

/**
 * The option that the keys have come to, if the page says which.
 * @param {Element} field
 */
function activeSuggestion(field) {
  const [named] = referenced(field, 'aria-activedescendant');
  if (named) return roleOf(named) === 'option' && isRendered(named) ? named : null;

  // Where several can be chosen, the mark is on those that have been.
  const marked = suggestionsFor(field).filter(
    (option) => option.ariaSelected === 'true' && !closestTo(option, '[aria-multiselectable=true]'),
  );
  return marked.length === 1 ? marked[0] : null;
}

/**
 * Mirrors `Suggestion` in Rust: where an option is, seen from the active one.
 * @param {number} node The field.
 * @param {string} label
 */
function suggestionNamed(node, label) {
  const field = liveElement(node);
  const active = activeSuggestion(field);
  if (active && isNamed(active, label)) return 'active';

  const options = suggestionsFor(field);
  const index = options.findIndex((option) => isNamed(option, label));
  if (index < 0) return 'absent';
  return active && index < options.indexOf(active) ? 'above' : 'below';
}
