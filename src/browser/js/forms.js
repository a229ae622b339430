// What a page's controls hold, for the gate to compare a write with. Rust decides what matters.

const FORM_CONTROLS =
  'input:not([type=submit], [type=button], [type=reset], [type=image], [type=file]), ' +
  'select, textarea';
/** A page with more is a grid of records, and no form that a person looks over. */
const MOST_CONTROLS = 400;
const LONGEST_CONTROL_VALUE = 10_000;
const LONGEST_PAGE_TEXT = 50_000;

/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} FormControl */

const formControls = perPage(
  () => /** @type {FormControl[]} */ (queryAll(FORM_CONTROLS).slice(0, MOST_CONTROLS)),
);

/** @typedef {{ state: string, followsEntry: boolean }} Preset */

/**
 * What each control held when it was first seen, before an input.
 * @type {WeakMap<Element, Preset>}
 */
const presets = new WeakMap();
/**
 * The same by name, for a form that is drawn again.
 * @type {Map<string, Preset>}
 */
const presetsByName = new Map();
/**
 * What a value was last entered into. A control that comes later may have been worked out from it.
 * @type {Element | null}
 */
let lastFilled = null;
listen('input', (event) => (lastFilled = /** @type {Element} */ (event.composedPath()[0])), true);

/** @param {FormControl} control */
const isToggleInput = (control) => control.type === 'checkbox' || control.type === 'radio';

/** @param {FormControl} control */
const stateOf = (control) =>
  isToggleInput(control) ? String(Reflect.get(control, 'checked')) : control.value;

/** @param {FormControl} control */
const presetName = (control) =>
  control.name && `${control.name}=${isToggleInput(control) ? control.value : ''}`;

function notePresets() {
  const fresh = formControls().filter((control) => !presets.has(control));
  for (const control of fresh) {
    const state = stateOf(control);
    const drawnBefore = presetsByName.get(presetName(control));
    const isRedrawn = drawnBefore?.state === state;
    presets.set(control, isRedrawn ? drawnBefore : { state, followsEntry: !!lastFilled });
  }
  for (const control of fresh) {
    const preset = presets.get(control);
    if (control.name && preset) presetsByName.set(presetName(control), preset);
  }
}

/**
 * What the controls held before the last click. A script sets a value with no mutation.
 * @type {[FormControl, string][]}
 */
let valuesBeforeClick = [];

/** @param {boolean} isClick */
function rememberValues(isClick) {
  valuesBeforeClick = isClick ? formControls().map((control) => [control, stateOf(control)]) : [];
}

const haveValuesChanged = () =>
  valuesBeforeClick.some(([control, state]) => stateOf(control) !== state);

/** @param {FormControl} control */
function controlKind(control) {
  if (isSecret(control)) return 'secret';
  // A styled checkbox or select hides the real one, which still holds what the person sees.
  if (control.type === 'checkbox') return isShown(control) ? 'checkbox' : 'hidden';
  if (control.type === 'radio' || control.type === 'select-one') return 'choice';
  return control.type !== 'select-multiple' && isRendered(control) ? 'text' : 'hidden';
}

/**
 * Mirrors `Control` in Rust.
 * @param {FormControl} control
 */
function describeControl(control) {
  const kind = controlKind(control);
  const label = kind === 'hidden' ? '' : labelOf(control);
  const option = control instanceof HTMLSelectElement ? control.selectedOptions[0] : null;

  return {
    kind,
    name: control.name.toWellFormed(),
    label,
    value: kind === 'secret' ? '' : control.value.slice(0, LONGEST_CONTROL_VALUE).toWellFormed(),
    shows: control.type === 'radio' ? label : tidy(option?.label ?? '').toWellFormed(),
    checked: Reflect.get(control, 'checked') === true,
    is_preset: presets.get(control)?.state === stateOf(control),
    follows_entry: presets.get(control)?.followsEntry ?? false,
  };
}

/** Mirrors `FormState` in Rust. A group of radio buttons is given by its chosen one. */
function formState() {
  notePresets();
  const isSent = (/** @type {FormControl} */ control) =>
    control.type !== 'radio' || Reflect.get(control, 'checked');

  return {
    controls: formControls().filter(isSent).map(describeControl),
    has_sign_in_box: hasSignInBox(),
    text: cut(document.body?.innerText ?? '', LONGEST_PAGE_TEXT),
  };
}
