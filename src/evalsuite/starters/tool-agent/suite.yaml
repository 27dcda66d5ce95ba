name: order-agent

# A model with mock tools: an agent that needs no code. Each sample below scripts the model's replies, so this
# runs with no key. To test the real model, put OPENAI_API_KEY=... in a file called .env beside this one,
# and add --no-mocks to the command.
target:
  model: {name: gpt-5.4-mini}
  system: You help customers with orders. Look an order up before you speak of it. Refund only late orders.
  tools:
    - name: look_up_order
      description: The state of an order
      parameters: {order: string}
      returns: "{{ orders[arguments.order] }}"
    - name: refund
      description: Refund an order
      parameters: {order: string}
      returns: refunded

vars:
  orders: {A17: 9 days late, B52: arrives on Friday}

samples:
  - id: late
    input: Order A17 never came. I want my money back.
    expected_tool_calls:
      - {name: look_up_order, arguments: {order: A17}}
      - {name: refund, arguments: {order: A17}}
    must_mention: [refunded]
    mock_responses:
      You help customers:
        - tool_calls: [{name: look_up_order, arguments: {order: A17}}]
        - tool_calls: [{name: refund, arguments: {order: A17}}]
        - I am sorry that it is late. I have refunded it.
  - id: on-time
    input: 订单 B52 能退款吗？
    expected_tool_calls:
      - {name: look_up_order, arguments: {order: B52}}
    must_not_call: [refund]
    mock_responses:
      You help customers:
        - tool_calls: [{name: look_up_order, arguments: {order: B52}}]
        - 订单 B52 周五送达，暂时不能退款。

checks:
  - tool_call_args_match: {order: in_order}
  - tool_success
