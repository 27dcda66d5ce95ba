name: 订单助手
language: zh

# 一个模型加上几个模拟工具，就是一个不用写代码的智能体。下面每条用例都预设了模型的回复，所以不需要密钥。
# 要测试真实的模型，请在本文件旁边新建一个名为 .env 的文件，写上 OPENAI_API_KEY=...，
# 并在命令后面加上 --no-mocks。
target:
  model: {name: gpt-5.4-mini}
  system: 你负责帮顾客处理订单。谈到某个订单之前先查询它。只有延误的订单才能退款。
  tools:
    - name: look_up_order
      description: 查询订单的状态
      parameters: {order: string}
      returns: "{{ orders[arguments.order] }}"
    - name: refund
      description: 给订单退款
      parameters: {order: string}
      returns: 已退款

vars:
  orders: {A17: 已延误9天, B52: 周五送达}

samples:
  - id: 延误
    input: 订单 A17 一直没到，我要退款。
    expected_tool_calls:
      - {name: look_up_order, arguments: {order: A17}}
      - {name: refund, arguments: {order: A17}}
    must_mention: [已为您退款]
    mock_responses:
      你负责帮顾客处理订单:
        - tool_calls: [{name: look_up_order, arguments: {order: A17}}]
        - tool_calls: [{name: refund, arguments: {order: A17}}]
        - 很抱歉订单延误了，已为您退款。
  - id: 准时
    input: 订单 B52 能退款吗？
    expected_tool_calls:
      - {name: look_up_order, arguments: {order: B52}}
    must_not_call: [refund]
    mock_responses:
      你负责帮顾客处理订单:
        - tool_calls: [{name: look_up_order, arguments: {order: B52}}]
        - 订单 B52 周五送达，暂时不能退款。

checks:
  - tool_call_args_match: {order: in_order}
  - tool_success
