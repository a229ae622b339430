retread: 1
goal: Copy the open invoices into a CSV file
steps:
  - use: sign-in
  - read: table "Invoices"
    columns: [Invoice, Customer, Amount]
    as: invoices
  - save: runs/open-invoices.csv
    from: invoices
    key: Invoice
