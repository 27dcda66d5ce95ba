# yaml-language-server: $schema=../../schemas/suite.schema.json
# The replies are scripted, so this needs no key. With OPENAI_API_KEY set, --no-mocks asks the real model.
name: model-agent
target:
  model: {name: gpt-5.4-mini}
  tools:
    - {name: GetWeather, description: The weather in a city, parameters: {city: string}, returns: 晴，25摄氏度}
targets:
  plain: {system: You report the weather.}
  brief: {system: You report the weather in five words or fewer.}
samples:
  - id: suzhou
    input: 目前苏州天气如何?
    must_call: [GetWeather]
    must_mention: [25]
    mock_responses:
      You report the weather:
        - tool_calls: [{name: GetWeather, arguments: {city: 苏州}}]
        - 苏州晴，25摄氏度。
