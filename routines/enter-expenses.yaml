# retread run enter-expenses --each routines/expenses.csv
retread: 1
goal: Enter an expense
inputs:
  description: { description: What was bought }
  amount:
  date: { date: today, format: DD.MM.YYYY }
steps:
  - open: http://127.0.0.1:8123/expenses
  - fill: textbox "Description"
    with: ${description}
  - fill: textbox "Amount"
    with: ${amount}
  - fill: textbox "Date"
    with: ${date}
  - click: button "Add expense"
    then: { see: heading "Expense added" }
  - read: status
    pattern: EXP-\d+
    as: reference
