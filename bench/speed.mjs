// The benchmarks. Name some to run only those: node bench/speed.mjs form size
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import {
  binary,
  launch,
  median,
  peakOf,
  range,
  site,
  sleep,
  timed,
  typical,
  until,
  workspace,
} from './lib.mjs';

/** A table that brings a page to about this many elements. */
const ballast = (elements) =>
  `<table>${range(Math.round(elements / 5))
    .map((row) => `<tr><td><a href=/${row}>Item ${row}</a><td>Bin ${row % 9}<td>${row} kg`)
    .join('')}</table>`;
const form = (label, elements) =>
  `<h1>Order</h1><form method=post action=/save><label>Customer <input name=c></label><button>${label}</button></form>${ballast(elements)}`;
const ORDER = [{ fill: 'textbox "Customer"', with: 'Acme' }, { click: 'button "Save"' }];
const saved = (request) => request.method === 'POST' && '<h1>Saved</h1>';

async function order(page) {
  await page.locator('input').click();
  await page.keyboard.type('Acme');
  await page.locator('button').click();
  await page.locator('h1', { hasText: 'Saved' }).waitFor();
}

const benchmarks = {
  /** Five pages of eight fields and a button, beside Playwright with the locators that its recorder writes. */
  async form() {
    const fields = (page) => range(8).map((field) => `Field ${page}-${field}`);
    const { url, posts } = await site((request) => {
      const page = Number(request.url.slice(1));
      return page > 4
        ? '<h1>Done</h1>'
        : `<h1>Page ${page}</h1><form method=post action=/${page + 1}>${fields(page)
            .map((name) => `<p><label>${name} <input name="${name}"></label>`)
            .join('')}<button>Next</button></form>${ballast(1000)}`;
    });
    const desk = workspace();
    async function perform(page, enter) {
      for (const number of range(5)) {
        for (const name of fields(number)) await enter(page.getByRole('textbox', { name }), name);
        await page.getByRole('button', { name: 'Next' }).click();
      }
      await page.getByText('Done').waitFor();
    }
    await desk.record('job', url, (page) =>
      perform(page, (field, name) => field.click().then(() => page.keyboard.type(name))),
    );
    const expected = posts.splice(0).map(({ body }) => body);
    async function perStep(play) {
      await play();
      assert.deepEqual(
        posts.map(({ body }) => body),
        expected,
      );
      const [first, ...rest] = posts.splice(0);
      return (rest.at(-1).at - first.at) / 36;
    }
    async function playwright() {
      const browser = await launch();
      const page = await browser.newPage();
      await page.goto(url);
      await perform(page, (field, name) => field.fill(name));
      await browser.close();
    }
    return {
      'retread, ms a step': await typical(5, () => perStep(() => desk.run('job'))),
      'Playwright, ms a step': await typical(5, () => perStep(playwright)),
      'peak MB': await peakOf(desk.start('run', 'job')),
      'check, ms': await typical(
        5,
        async () =>
          (await timed(() =>
            execFileSync('sh', ['-c', 'for each in $(seq 50); do "$0" check job; done', binary], {
              cwd: desk.folder,
              stdio: 'ignore',
            }),
          )) / 50,
      ),
    };
  },

  /** A hit, a heal and a snapshot as the page grows, and what recording adds to an input event. */
  async size() {
    const results = {};
    for (const elements of [1000, 10_000, 100_000]) {
      let label = 'Save';
      const { url } = await site((request) => saved(request) || form(label, elements));
      const desk = workspace();
      await desk.record('job', url, order);
      const hit = await typical(3, async () => (await desk.run('job')).steps[2].ms);
      label = 'Save order';
      const heal = await typical(3, async () => {
        rmSync(`${desk.folder}/cache`, { recursive: true, force: true });
        return (await desk.run('job')).steps[2].ms;
      });
      const tools = await desk.tools();
      await tools.call('browser_visit', { url });
      results[elements] = {
        'hit, ms': hit,
        'heal adds, ms': heal - hit,
        'snapshot, ms': await typical(3, () => timed(() => tools.call('browser_snapshot', {}))),
      };
      await tools.close();
    }
    return results;
  },

  /** The time from an input event's start to the page's own listener, which comes after the recorder's. */
  async recording() {
    const probe = `<script>delays = {};
      for (const type of ['pointerdown', 'keydown']) document.addEventListener(type, ({ target, key = '', timeStamp }) => (delays[[type, target.localName, key].join(' ')] ??= []).push(performance.now() - timeStamp));
      onclick = () => false</script>`;
    const { url } = await site(
      () =>
        probe +
        range(9)
          .map((field) => `<label>Field ${field} <input></label>`)
          .join('') +
        ballast(10_000),
    );
    async function delays(page) {
      await sleep(1000);
      for (const index of range(9)) {
        await page.locator('a').nth(index).click();
        await sleep(250);
        await page.locator('input').nth(index).click();
        await sleep(250);
        await page.keyboard.type('abc', { delay: 150 });
      }
      return page.evaluate('delays');
    }
    const browser = await launch();
    const page = await browser.newPage();
    await page.goto(url);
    const bare = await delays(page);
    await browser.close();
    const recorded = await workspace().record('job', url, delays);
    return Object.fromEntries(
      Object.keys(bare).map((type) => [
        `${type} adds, ms`,
        +(median(recorded[type]) - median(bare[type])).toFixed(1),
      ]),
    );
  },

  /** From a slot to the run's first request on a warm browser, and runs a minute. */
  async daemon() {
    const [asked, speed, results] = [[], 30, {}];
    const { url, posts } = await site(
      (request) => saved(request) || (asked.push(Date.now()) && form('Save', 0)),
    );
    const began = Date.now();
    const desk = workspace({
      RETREAD_CLOCK: `${new Date(began).toISOString()},2031-01-01T00:00:00Z,${speed}`,
    });
    desk.routine('job', [{ open: url }, ...ORDER], { schedule: '* * * * *' });
    const daemon = desk.start('daemon');
    await until(() => asked.length > 7);
    daemon.child.kill();
    await daemon.ended;
    results['warm start, ms'] = median(
      asked.slice(1).map((time) => (time - began) % (60_000 / speed)),
    );
    desk.routine('rows', [{ open: url }, { ...ORDER[0], with: '${customer}' }, ORDER[1]], {
      inputs: { customer: null },
    });
    desk.write('rows.csv', ['customer', ...range(40)].join('\n'));
    for (const jobs of [1, 2, 4]) {
      posts.length = 0;
      results[`runs a minute, ${jobs} at once`] = Math.round(
        (40 * 60_000) /
          (await timed(() =>
            desk.run('rows', '--each', 'rows.csv', '--restart', '--jobs', String(jobs)),
          )),
      );
      assert.equal(posts.length, 40);
    }
    return results;
  },

  /** A page with sixty pictures of 300 kB, each 100 ms away. */
  async media() {
    let bytes = 0;
    const picture = randomBytes(300_000);
    const { url } = await site(async (request, response) => {
      if (!request.url.endsWith('.png'))
        return (
          saved(request) ||
          `${range(60)
            .map((index) => `<img src=/${index}.png width=9>`)
            .join(
              '',
            )}<script>onload = () => document.body.insertAdjacentHTML('beforeend', '${form('Save', 0)}')</script>`
        );
      await sleep(100);
      bytes += picture.length;
      return response.end(picture);
    });
    const [desk, results] = [workspace(), {}];
    desk.routine('job', [{ open: url }, ...ORDER]);
    for (const flags of [[], ['--skip-media']]) {
      bytes = 0;
      results[flags[0] ?? 'whole'] = {
        ms: await typical(3, async () => (await desk.run('job', ...flags)).ms),
        MB: bytes / 3e6,
      };
    }
    return results;
  },

  /** A table into a CSV, a loop over it, and a file of rows into an API. */
  async rows() {
    const results = {};
    for (const count of [1000, 10_000]) {
      const { url, posts } = await site((request) => saved(request) || ballast(5 * count));
      const desk = workspace();
      desk.routine('table', [
        { open: url },
        { read: 'table', as: 'all' },
        { save: 'table.csv', from: 'all', key: '1' },
      ]);
      desk.routine('loop', [
        { open: url },
        { for_each: 'row', steps: [{ read: 'link', attribute: 'href', as: 'to' }] },
      ]);
      desk.routine('each', [{ http: url, form: { id: '${id}' } }], { inputs: { id: null } });
      desk.write('rows.csv', ['id', ...range(count)].join('\n'));
      for (const words of [['table'], ['loop'], ['each', '--each', 'rows.csv']]) {
        const result = (results[`${words[0]}, ${count}`] = {});
        result.ms = Math.round(
          await timed(async () => {
            result['peak MB'] = await peakOf(desk.start('run', ...words));
          }),
        );
      }
      assert.equal(posts.length, count);
    }
    return results;
  },
};

for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(benchmarks)) {
  console.log(name);
  console.table(await benchmarks[name]());
}
