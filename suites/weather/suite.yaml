# yaml-language-server: $schema=../../schemas/suite.schema.json
name: weather-agent
description: Looks up a city's code, then its weather, in Chinese and English.

target:
  python: agent.py:answer

samples:
  - id: suzhou
    input: 目前苏州天气如何?
    expected: 晴
    expected_tool_calls:
      - {name: GetLocationCode, arguments: {city: 苏州}}
      - {name: GetWeather, arguments: {locationCode: "123456"}}
    must_mention: [苏州, 25]
    tags: [zh]
  - id: beijing
    input: 北京今天冷不冷？
    expected: 多云
    expected_tool_calls:
      - {name: GetLocationCode, arguments: {city: 北京}}
      - {name: GetWeather, arguments: {locationCode: "100000"}}
    must_mention: [18]
    tags: [zh]
  - id: oslo
    input: Do I need an umbrella in Oslo?
    expected: rainy
    expected_tool_calls:
      - {name: GetLocationCode, arguments: {city: Oslo}}
      - {name: GetWeather, arguments: {locationCode: "470150"}}
    must_not_mention: [sunny]
    tags: [en]
  - id: no-city
    description: With no city, it must ask, not guess.
    input: What is the weather like?
    expected: which city
    expected_tool_calls: []
    tags: [en]

checks:
  - contains_expected
  - tool_call_args_match: {order: in_order, extra_calls: false, weight: 2}

slos:
  pass_rate: {min: 100%}
  latency_ms.p95: {max: 8s}
