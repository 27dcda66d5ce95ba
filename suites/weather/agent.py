"""A small weather agent with two tools. Rules stand in for a model, so it needs no key and no network."""

import json
import re

CODES = {"苏州": "123456", "Suzhou": "123456", "北京": "100000", "Beijing": "100000", "Oslo": "470150"}
WEATHER = {"123456": ("晴", "sunny", 25), "100000": ("多云", "cloudy", 18), "470150": ("小雨", "rainy", 9)}


def get_location_code(city):
    return CODES[city]


def get_weather(locationCode):
    chinese, english, degrees = WEATHER[locationCode]
    return {"zh": chinese, "en": english, "celsius": degrees}


def answer(question):
    """Returns the conversation as OpenAI-shaped messages, so that checks can see the tool calls."""
    messages = []

    def use(name, tool, **arguments):
        call_id, result = f"call_{len(messages)}", tool(**arguments)
        function = {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)}
        messages.append(
            {"role": "assistant", "tool_calls": [{"id": call_id, "type": "function", "function": function}]}
        )
        messages.append({"role": "tool", "tool_call_id": call_id, "content": json.dumps(result, ensure_ascii=False)})
        return result

    in_chinese = re.search(r"[\u4e00-\u9fff]", question)
    city = next((city for city in CODES if city.lower() in question.lower()), None)
    if city is None:
        reply = "请问您想查询哪个城市？" if in_chinese else "Which city do you mean?"
    else:
        code = use("GetLocationCode", get_location_code, city=city)
        now = use("GetWeather", get_weather, locationCode=code)
        reply = (
            f"{city}今天{now['zh']}，气温{now['celsius']}摄氏度。"
            if in_chinese
            else f"It is {now['en']} in {city}, {now['celsius']} °C."
        )
    return [*messages, {"role": "assistant", "content": reply}]
