# Reads on one site and enters on another. With one practice site, that plays both parts.
retread: 1
goal: Enter each archived invoice in the books, with tax
inputs:
  books: { default: 'http://127.0.0.1:8123', description: The other site }
  date: { date: today, format: DD.MM.YYYY }
steps:
  - use: sign-in
  - click: link "Archive"
    changes: false
  - read: table "Archive"
    as: invoices
  - for_each: ${invoices}
    only_new: ${row.Invoice}
    steps:
      - set: gross
        to: ${row.Amount | times(1.19) | round(2)}
      - open: ${books}/expenses
      - fill: textbox "Description"
        with: ${row.Customer | upper} no. ${row.Invoice | match("\d+")}
      - fill: textbox "Amount"
        with: ${gross}
      - fill: textbox "Date"
        with: ${date}
      - click: button "Add expense"
        then: { see: heading "Expense added" }
