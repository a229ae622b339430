retread: 1
goal: See that signing in works, and that invoices are listed
schedule: { cron: '*/15 * * * *', zone: UTC, missed: skip, deadline: 2m, retries: 1 }
steps:
  - use: sign-in
  - expect: address
    with: /invoices
  - expect: row
    count: '>= 1'
  - expect: alert
    absent: true
