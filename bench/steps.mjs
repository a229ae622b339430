// A task as data, so that a recording and Playwright's script do the very same.

/** A person's pause between two inputs, in which the page comes to rest. */
const PAUSE_MS = 500;

export const open = (address) => ({ address });
export const click = (role, name) => ({ role, name });
export const fill = (name, text) => ({ role: 'textbox', name, text });
export const choose = (name, option) => ({ role: 'listbox', name, option });
/** Without this at its end, a script could close the browser before its last request is answered. */
export const see = (words) => ({ words });

/** Sets a form's fields by name and submits it, with no input, no waiting and no checks. */
export const submit = (values) => ({ values });

function submitBare(values) {
  const fields = Object.keys(values).map((name) => document.getElementsByName(name)[0]);
  for (const field of fields) field.value = values[field.name];
  fields[0].form.submit();
}

const locate = (page, { role, name, css }) =>
  css ? page.locator(css) : page.getByRole(role, { name, exact: role === 'link' }).first();

/** Takes the steps as a script does. */
export async function play(page, steps) {
  for (const step of steps) {
    if (step.address) await page.goto(step.address);
    else if (step.values) await page.evaluate(submitBare, step.values);
    else if (step.words) await page.getByText(step.words).first().waitFor();
    else if (step.text) await locate(page, step).fill(step.text);
    else if (step.option) await locate(page, step).selectOption({ label: step.option });
    else await locate(page, step).click();
  }
}

/** Takes them as a person does, with the pointer and the keys. The recorder opens the first page. */
export async function perform(page, steps, pause = PAUSE_MS) {
  for (const step of steps.slice(1)) {
    await page.waitForTimeout(pause);
    if (step.option) {
      await locate(page, step).getByText(step.option).click();
    } else if (step.text) {
      await locate(page, step).click();
      await page.keyboard.type(step.text);
    } else {
      await play(page, [step]);
    }
  }
  await page.waitForTimeout(pause);
}
