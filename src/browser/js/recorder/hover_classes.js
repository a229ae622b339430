// Notes the classes that a script swaps as the pointer passes, as on a rating's stars. A replay looks
// for its target before the pointer is there, so the target must be described as it was at rest.

/**
 * The element that the pointer last came to, and when.
 * @type {{ element: Element, at: number } | null}
 */
let lastEntered = null;

/** What the last gesture has left is the state of rest for the next. */
function forgetClassesOfLastGesture() {
  if (!lastEntered || lastEntered.at < view.gestureAt) restingClasses.clear();
}

/** @param {PointerEvent} event */
function noteEntering(event) {
  const [element] = event.composedPath();
  if (!event.isTrusted || event.buttons || !(element instanceof Element)) return;

  forgetClassesOfLastGesture();
  lastEntered = { element, at: performance.now() };
}

/** The part of the page whose changes are now due to the pointer, if any. */
function reachOfPointer() {
  if (!lastEntered || lastEntered.at < view.gestureAt) return null;
  const isAtOnce = performance.now() - lastEntered.at < AT_ONCE_MS;
  return isAtOnce ? hoverReachOf(lastEntered.element) : null;
}

/** @param {MutationRecord[]} mutations */
function noteSwappedClasses(mutations) {
  const reach = reachOfPointer();
  for (const { target, oldValue } of mutations) {
    if (target instanceof Element && reach && holds(reach, target) && !restingClasses.has(target)) {
      restingClasses.set(target, (oldValue ?? '').split(/\s+/));
    }
  }
}

listen('pointerover', noteEntering, true);
// Observing would slow parsing down, so it starts afterwards.
listen('DOMContentLoaded', () => {
  const options = { subtree: true, attributeFilter: ['class'], attributeOldValue: true };
  new MutationObserver(noteSwappedClasses).observe(document, options);
});
