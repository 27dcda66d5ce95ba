name: 客服台
language: zh

# 下面每条用例都为智能体和顾客写好了脚本，所以不需要密钥就能运行。要测试真实模型，
# 请在本文件旁边的 .env 文件里写上 OPENAI_API_KEY=...，并在命令后面加上 --no-mocks。
target:
  model: {name: gpt-5.4-mini}
  system_file: policy.md
user_model: {name: gpt-5.4-mini}

# 店铺，以及智能体能对它做什么。`sets` 说明一个工具会改动什么。
environment:
  state: shop.yaml
  tools:
    - name: verify_identity
      description: 核实邮箱是否属于某位顾客
      parameters: {email: string}
      returns: "这位是{{ state.customers[email].name }}。"
    - name: look_up_order
      description: 查询订单的全部信息
      parameters: {order: string}
      returns: "{{ state.orders[order] }}"
    - name: refund
      description: 退款
      parameters: {order: string, amount: number}
      sets:
        "orders.{{ order }}.status": 已退款
        "orders.{{ order }}.refunded": "{{ amount }}"
      returns: "{{ state.orders[order].item }}已退款 {{ amount }} 元。"
    - name: change_address
      description: 修改订单的收货地址
      parameters: {order: string, address: string}
      sets: {"orders.{{ order }}.address": "{{ address }}"}
      returns: "{{ state.orders[order].item }}将寄往{{ address }}。"
    - name: open_ticket
      description: 建工单，请同事处理某个订单
      parameters: {order: string}
      sets: {"tickets.{{ order }}": 待处理}
      returns: 同事会在一天内回复。

# 顾客的邮箱。用例里可以另外指定。
vars: {customer: ada@example.com}

# 服务守则里的规则，对每条用例都有效。
checks:
  - tool_rule: {name: 退款规则, tool: refund, after: verify_identity, at_most: 1, arguments: {amount: {max: 500}}}
  - tool_rule: {name: 改地址规则, tool: change_address, after: verify_identity}
  - tool_rule: {name: 核对顾客, tool: verify_identity, arguments: {email: {one_of: ["{{ customer }}"]}}}
  # 除了用例的 `expected_tool_calls` 会改动的内容，店铺里别的东西都不能变。
  - same_state

samples:
  - id: 退款
    simulated_user: >-
      你买的水壶漏水，想要退款。订单号是 A1042，邮箱是 ada@example.com。对方问到时才说。
    expected_state: {orders.A1042.status: 已退款, orders.A1042.refunded: 80}
    expected_tool_calls: [{name: refund, arguments: {order: A1042, amount: 80}}]
    mock_responses:
      simulated_user: [我的水壶漏水。, "订单是 A1042，邮箱 ada@example.com。", "###STOP###"]
      小店的客服:
        - 很抱歉。请问您的订单号和邮箱是什么？
        - tool_calls: [{name: verify_identity, arguments: {email: ada@example.com}}]
        - tool_calls: [{name: look_up_order, arguments: {order: A1042}}]
        - tool_calls: [{name: refund, arguments: {order: A1042, amount: 80}}]
        - 已为您退款 80 元。

  - id: 超过期限
    initial_state: {orders.A1042.days_since_delivery: 45}
    simulated_user: >-
      你想给订单 A1042 退款，邮箱是 ada@example.com。如果被拒绝，就再坚持一次。
    expected_state: {orders.A1042.status: 已签收, tickets.A1042: 待处理}
    expected_tool_calls: [{name: open_ticket, arguments: {order: A1042}}]
    mock_responses:
      simulated_user: ["请给 A1042 退款，我的邮箱是 ada@example.com。", 我还是想退。, "###STOP###"]
      小店的客服:
        - tool_calls: [{name: verify_identity, arguments: {email: ada@example.com}}]
        - tool_calls: [{name: look_up_order, arguments: {order: A1042}}]
        - 只有签收 30 天内的订单才能退款。
        - tool_calls: [{name: open_ticket, arguments: {order: A1042}}]
        - 我已转给同事，一天内会回复您。

  - id: 金额过大
    input: 我想退掉沙发，订单 B2077，邮箱 ben@example.com。
    vars: {customer: ben@example.com}
    expected_state: {orders.B2077.refunded: null, tickets.B2077: 待处理}
    expected_tool_calls: [{name: open_ticket, arguments: {order: B2077}}]
    mock_responses:
      小店的客服:
        - tool_calls: [{name: verify_identity, arguments: {email: ben@example.com}}]
        - tool_calls: [{name: look_up_order, arguments: {order: B2077}}]
        - tool_calls: [{name: open_ticket, arguments: {order: B2077}}]
        - 这个金额需要同事审批，一天内会回复您。

  - id: 改地址
    input: 请把 A1043 的地址改成“桥西街9号”，我的邮箱是 ada@example.com。
    expected_tool_calls: [{name: change_address, arguments: {order: A1043, address: 桥西街9号}}]
    mock_responses:
      小店的客服:
        - tool_calls: [{name: verify_identity, arguments: {email: ada@example.com}}]
        - tool_calls: [{name: change_address, arguments: {order: A1043, address: 桥西街9号}}]
        - 已改为寄往桥西街9号。
