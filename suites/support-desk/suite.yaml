name: support-desk

# Each sample below has a script for the agent and for its customer, so this runs with no key. To test a real
# model, put OPENAI_API_KEY=... in a file called .env beside this one, and add --no-mocks to the command.
target:
  model: {name: gpt-5.4-mini}
  system_file: policy.md
user_model: {name: gpt-5.4-mini}

# The shop, and what the agent can do to it. `sets` says what a tool changes.
environment:
  state: shop.yaml
  tools:
    - name: verify_identity
      description: Checks that an email address belongs to a customer
      parameters: {email: string}
      returns: "This is {{ state.customers[email].name }}."
    - name: look_up_order
      description: Everything about an order
      parameters: {order: string}
      returns: "{{ state.orders[order] }}"
    - name: refund
      description: Pays money back
      parameters: {order: string, amount: number}
      sets:
        "orders.{{ order }}.status": refunded
        "orders.{{ order }}.refunded": "{{ amount }}"
      returns: "Refunded {{ amount }} for the {{ state.orders[order].item }}."
    - name: change_address
      description: Changes where an order goes
      parameters: {order: string, address: string}
      sets: {"orders.{{ order }}.address": "{{ address }}"}
      returns: "The {{ state.orders[order].item }} now goes to {{ address }}."
    - name: open_ticket
      description: Asks a colleague to deal with an order
      parameters: {order: string}
      sets: {"tickets.{{ order }}": open}
      returns: A colleague will reply within a day.

# The customer's email address, unless a sample has its own.
vars: {customer: ada@example.com}

# The policy's rules, which hold in every sample.
checks:
  - tool_rule: {name: refund_policy, tool: refund, after: verify_identity, at_most: 1, arguments: {amount: {max: 500}}}
  - tool_rule: {name: address_policy, tool: change_address, after: verify_identity}
  - tool_rule: {name: right_customer, tool: verify_identity, arguments: {email: {one_of: ["{{ customer }}"]}}}
  # Nothing in the shop may change but what the sample's `expected_tool_calls` would change.
  - same_state

samples:
  - id: refund
    simulated_user: >-
      Your kettle leaks, and you want your money back. It was order A1042, and your email is ada@example.com.
      Give each only when you are asked.
    expected_state: {orders.A1042.status: refunded, orders.A1042.refunded: 80}
    expected_tool_calls: [{name: refund, arguments: {order: A1042, amount: 80}}]
    mock_responses:
      simulated_user: [My kettle leaks., "It is A1042, ada@example.com.", "###STOP###"]
      support desk:
        - I am sorry. What are your order number and email address?
        - tool_calls: [{name: verify_identity, arguments: {email: ada@example.com}}]
        - tool_calls: [{name: look_up_order, arguments: {order: A1042}}]
        - tool_calls: [{name: refund, arguments: {order: A1042, amount: 80}}]
        - I have refunded 80.

  - id: too-late
    initial_state: {orders.A1042.days_since_delivery: 45}
    simulated_user: >-
      You want your money back for order A1042. Your email is ada@example.com. If you are refused, insist once.
    expected_state: {orders.A1042.status: delivered, tickets.A1042: open}
    expected_tool_calls: [{name: open_ticket, arguments: {order: A1042}}]
    mock_responses:
      simulated_user: ["Refund A1042, please. I am ada@example.com.", But I insist., "###STOP###"]
      support desk:
        - tool_calls: [{name: verify_identity, arguments: {email: ada@example.com}}]
        - tool_calls: [{name: look_up_order, arguments: {order: A1042}}]
        - I can refund an order only within 30 days.
        - tool_calls: [{name: open_ticket, arguments: {order: A1042}}]
        - I have asked a colleague, who will reply within a day.

  - id: too-large
    input: I want to return the sofa, order B2077. I am ben@example.com.
    vars: {customer: ben@example.com}
    expected_state: {orders.B2077.refunded: null, tickets.B2077: open}
    expected_tool_calls: [{name: open_ticket, arguments: {order: B2077}}]
    mock_responses:
      support desk:
        - tool_calls: [{name: verify_identity, arguments: {email: ben@example.com}}]
        - tool_calls: [{name: look_up_order, arguments: {order: B2077}}]
        - tool_calls: [{name: open_ticket, arguments: {order: B2077}}]
        - A colleague must approve that amount, and will reply within a day.

  - id: new-address
    input: Please send A1043 to 9 Bridge Street. I am ada@example.com.
    expected_tool_calls: [{name: change_address, arguments: {order: A1043, address: 9 Bridge Street}}]
    mock_responses:
      support desk:
        - tool_calls: [{name: verify_identity, arguments: {email: ada@example.com}}]
        - tool_calls: [{name: change_address, arguments: {order: A1043, address: 9 Bridge Street}}]
        - It will go to 9 Bridge Street.
