# The notice goes to the `alerts` in your config. The first run only takes note of the total.
retread: 1
goal: Tell when the total of the open invoices changes
schedule: '@hourly'
steps:
  - use: sign-in
  - read: table
    as: open
  - set: total
    to: ${open | sum(Amount)}
  - notify: ${open | count} open invoices come to €${total}, after €${previous.total}
    when: ${total} changed
