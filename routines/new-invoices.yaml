retread: 1
goal: Fetch the invoices that we don't have yet, and add them to the sheet
schedule: { cron: 0 8 * * MON-FRI, zone: Europe/Berlin }
steps:
  - use: sign-in
  - click: link "Archive"
    changes: false
  - for_each: row
    in: table "Archive"
    next_page: link "Next"
    only_new: ${row.Invoice}
    steps:
      - click: link "PDF"
        then: { download: '${row.Invoice}.pdf' }
      - save: runs/invoices.csv
        with: { Invoice: '${row.Invoice}', Customer: '${row.Customer}', Amount: '${row.Amount}' }
        key: Invoice
