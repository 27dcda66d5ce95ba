# 每次测试开始时店铺的样子。
customers:
  ada@example.com: {name: 安女士}
  ben@example.com: {name: 本先生}
orders:
  A1042: {email: ada@example.com, item: 水壶, paid: 80, days_since_delivery: 5, status: 已签收}
  A1043: {email: ada@example.com, item: 台灯, paid: 45, status: 待发货, address: 磨坊路1号}
  B2077: {email: ben@example.com, item: 沙发, paid: 900, days_since_delivery: 3, status: 已签收}
tickets: {}
