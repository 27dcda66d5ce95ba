# yaml-language-server: $schema=../../schemas/suite.schema.json
# Start the service first: python suites/targets/service.py
name: http-agent
target:
  http:
    url: ${AGENT_URL:-http://127.0.0.1:8765}/chat
    body: {question: "{{ input }}", session: "{{ conversation_id }}"}
    output: reply.text
samples:
  - id: remembers
    turns:
      - {input: I am Ada, must_mention: [hello]}
      - {input: "Who am I?", must_mention: [Ada]}
