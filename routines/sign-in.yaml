# The samples run against the practice site: retread demo --serve
# Its password is open-sesame-42. Give it as RETREAD_SECRET_PASSWORD.
retread: 1
goal: Sign in to Ledgerly
inputs:
  email: demo@example.com
steps:
  - open: http://127.0.0.1:8123/
  - fill: textbox "Email"
    with: ${email}
    sign_in: true
  - fill: textbox "Password"
    with: ${secrets.password}
    sign_in: true
  - click: button "Sign in"
    then: { see: heading "Invoices" }
    sign_in: true
