# The shop as it is at the start of every trial.
customers:
  ada@example.com: {name: Ada}
  ben@example.com: {name: Ben}
orders:
  A1042: {email: ada@example.com, item: kettle, paid: 80, days_since_delivery: 5, status: delivered}
  A1043: {email: ada@example.com, item: lamp, paid: 45, status: packing, address: 1 Mill Lane}
  B2077: {email: ben@example.com, item: sofa, paid: 900, days_since_delivery: 3, status: delivered}
tickets: {}
