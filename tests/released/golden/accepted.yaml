# Every verb, every property, and every field of a fingerprint. It is checked, and never run.
retread: 1
goal: Use the whole format
schedule: { cron: 0 8 * * MON-FRI, zone: Europe/Berlin, missed: skip, deadline: 30m, retries: 1 }
profile: work
timeout: 30s
inputs:
  customer: Acme Ltd
  number:
  note: { default: None, required: false, description: Shown on the invoice }
  since: { date: start of last month, format: DD.MM.YYYY }
browser:
  device: android
  viewport: 412x915
  dark: true
  locale: de-DE
  timezone: Europe/Berlin
  proxy: http://proxy.test:3128
  proxy_auth: { username: pat, password: '${secrets.proxy}' }
  http_auth: { username: pat, password: '${secrets.site}' }
  ignore_certificate_errors: true
  skip_media: true
steps:
  - { goal: Open the site, open: 'http://site.test:80/', timeout: 500ms }
  - { fill: textbox "Password", with: '${secrets.password}', sign_in: true }
  - go: back
  - go: forward
  - go: reload
  - tab: 1
  - close: tab
  - click: button "Save order"
    then: { see: heading "Saved", address: /done }
    changes: true
  - { click: canvas, at: [40, 20], holding: Control+Shift, optional: true }
  - { click: link "PDF", in: row "Acme" and "May", then: { download: '${number}.pdf' } }
  - { click: the first link, frame: '#2#1', then: { download: true } }
  - { double_click: text "Title", dialog: accept }
  - { right_click: 'css "#main > a"', dialog: [{ type: Plan }, dismiss] }
  - hover: xpath "//nav"
  - { type: control "Notes", with: '${note} $${literal}' }
  - { press: Control+S, on: the 3rd textbox }
  - { select: combobox "Plan", with: [Basic, Pro] }
  - { check: checkbox, in: dialog "Confirm" }
  - { uncheck: the last checkbox, in: section "Billing" }
  - { upload: button "Attach", with: [a.pdf, b.pdf] }
  - { drag: text "Card", in: row "A-1", frame: Board, at: [1, 2], to: heading "Done", to_at: [3, 4] }
  - { drag: text "Card", in: row "A-1", frame: Board, to: heading "Done" }
  - { expect: status "Result", with: saved }
  - { expect: status "Balance", is: '> 100' }
  - { expect: row, in: table "Errors", count: 0 }
  - { expect: alert, absent: true }
  - { expect: address, with: '${since}' }
  - { read: link "PDF", attribute: href, pattern: '(\d+)', as: link }
  - { read: table "Invoices", columns: [Number, Amount], as: invoices }
  - { save: invoices.csv, from: invoices, with: { Link: '${link}' }, key: Number }
  - for_each: row
    in: table "Invoices"
    frame: List
    where: { Status: Open, Amount: '>= 100', Name: contains Ltd }
    next_page: link "Next"
    scroll: true
    limit: 50
    only_new: ${row.Number}
    steps:
      - { save: rows.jsonl, from: row }
  - if: button "Close"
    in: dialog "News"
    frame: Notice
    steps:
      - press: Escape
  - { use: other, with: { customer: '${customer}' } }
  - http: http://site.test:80/orders
    headers: { Authorization: 'Bearer ${secrets.token}' }
    keep: { first: 'data.items[0].id' }
  - { http: /notes, method: PUT, json: { about: '${first}' } }
  - { http: /search, form: { words: open }, changes: false }
  - do: Order for ${customer}

fingerprints:
  - { for: 'button "Save order"', step: 'click', effect: { loads: true, address: '/save', requests: ['POST /save'], see: 'heading "Saved"', changed: true, complained: true, opens_tab: true, closes_tab: true, dialogs: ['Sure?'], after_ms: 1, late_ms: 2, debounce_ms: 3 }, element: { role: 'button', label: 'Save order', tag: 'button', section: 'New order', form: 'form', submits: true, path: '/form/button', rect: [275, 81, 89, 21] }, selector: 'button', near: [{ role: 'textbox', label: 'Customer', tag: 'input', field: 'customer', path: '/form/label/input', rect: [91, 81, 179, 21] }], rivals: ['Customer'], rival_kinds: { fields: ['Customer'] } }
  - { for: 'text "Card"', step: 'drag', in: 'row "A-1"', frame: 'Board', repeat: 1, element: { role: 'text', label: 'Card' }, wiring: 'ancestor', to: { element: { role: 'heading', label: 'Done' }, wiring: 'document' } }
