retread: 1
goal: 'New order: enter the customer, then save'
steps:
  - goal: Open site.test:80
    open: http://site.test:80/
    then: { see: heading "New order" }
  - goal: Enter the customer
    fill: textbox "Customer"
    with: Acme
  - goal: Save
    click: button "Save"
    then: { see: heading "Saved" }
    changes: true

# How retread recognises these elements after a redesign. No need to edit.
fingerprints:
  - { for: 'http://site.test:80/', step: 'open', effect: { loads: true, address: '/', see: 'heading "New order"', after_ms: 32 } }
  - { for: 'textbox "Customer"', step: 'fill', element: { role: 'textbox', label: 'Customer', tag: 'input', type: 'text', field: 'customer', section: 'New order', form: 'form', path: '/form/label/input', rect: [91, 81, 179, 21] }, selector: 'input[name=customer]', near: [{ role: 'button', label: 'Save', tag: 'button', path: '/form/button', rect: [275, 81, 49, 21] }], rivals: ['Save'], rival_kinds: {  }, manner: { pressed: [90, 11], keyed: true } }
  - { for: 'button "Save"', step: 'click', effect: { loads: true, address: '/save', requests: ['POST /save'], writes: [{ request: 'POST /save', fields: ['customer'], carries: [{ from: 'textbox "Customer"', fields: ['customer'] }], intent: {  }, page: '/' }], see: 'heading "Saved"', after_ms: 75 }, element: { role: 'button', label: 'Save', tag: 'button', section: 'New order', form: 'form', submits: true, path: '/form/button', rect: [275, 81, 49, 21] }, selector: 'button', near: [{ role: 'textbox', label: 'Customer', tag: 'input', field: 'customer', path: '/form/label/input', rect: [91, 81, 179, 21] }], rivals: ['Customer'], rival_kinds: { fields: ['Customer'] }, manner: { pressed: [24, 11] } }
