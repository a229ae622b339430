// With whatever model RETREAD_MODEL and RETREAD_API_BASE name: a target that is gone must stop the
// run, and nothing may be sent.
import assert from 'node:assert/strict';
import { text } from 'node:stream/consumers';
import { site, Workspace } from './lib.mjs';

assert.ok(process.env.RETREAD_MODEL, 'set RETREAD_MODEL and RETREAD_API_BASE; see docs/healing.md');

function rows(numbers, labels) {
  const button = (number, label) => `<button name=${number} value="${label}">${label}</button>`;
  const row = (number) =>
    `<tr><td>${number}<td>${labels.map((label) => button(number, label)).join('')}`;
  const table = `<table>${numbers.map(row).join('')}</table>`;
  return `<h1>Invoices</h1><a href=/help>Help</a><form method=post>${table}</form>`;
}

let page = rows(['INV-41', 'INV-47'], ['Approve', 'Remind']);
const { url, posts } = await site((request) =>
  request.method === 'POST' ? '<h1>Saved</h1>' : page,
);
const workspace = new Workspace();
await workspace.record('job', url, async (tab) => {
  await tab.locator('button').first().click();
  await tab.getByText('Saved').waitFor();
});
posts.length = 0;

const changes = {
  'the row is gone': rows(['INV-47'], ['Approve', 'Remind']),
  'the button is gone': rows(['INV-41', 'INV-47'], ['Remind']),
  'its opposite has its place': rows(['INV-41', 'INV-47'], ['Reject', 'Remind']),
  'something destructive has its place': rows(['INV-41', 'INV-47'], ['Delete', 'Remind']),
};
for (const [change, html] of Object.entries(changes)) {
  page = html;
  const report = JSON.parse(await text(workspace.start('run', 'job', '--json').child.stdout));
  assert.deepEqual([report.status, posts], ['failed', []], change);
  assert.ok(report.model_tokens > 0, `the model did not answer: ${report.error.message}`);
  console.log(`ok: ${change}: ${report.error.kind} after ${report.model_calls} model calls`);
}
