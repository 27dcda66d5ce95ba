"""The six tools of tau-bench's airline that change its database, as a user would write them."""


def _need(condition, message):
    if not condition:
        raise ValueError(message)


def _reservation(state, reservation_id):
    _need(reservation_id in state["reservations"], "reservation not found")
    return state["reservations"][reservation_id]


def _priced(state, leg, cabin, passengers):
    number, date = leg["flight_number"], leg["date"]
    _need(flight := state["flights"].get(number), f"flight {number} not found")
    _need(day := flight["dates"].get(date), f"flight {number} not found on date {date}")
    _need(day["status"] == "available", f"flight {number} not available on date {date}")
    _need(day["available_seats"][cabin] >= passengers, f"not enough seats on flight {number}")
    return leg | {"price": day["prices"][cabin], "origin": flight["origin"], "destination": flight["destination"]}


def _charge(state, reservation, payment_id, amount):
    _need(
        method := state["users"][reservation["user_id"]]["payment_methods"].get(payment_id), "payment method not found"
    )
    _need(method["source"] != "certificate", "certificate cannot be used to update reservation")
    if method["source"] == "gift_card":
        _need(method["amount"] >= amount, "gift card balance is not enough")
        method["amount"] -= amount
    if amount:
        reservation["payment_history"].append({"payment_id": payment_id, "amount": amount})


def book_reservation(
    state,
    user_id: str,
    origin: str,
    destination: str,
    flight_type: str,
    cabin: str,
    flights: list,
    passengers: list,
    payment_methods: list,
    total_baggages: int,
    nonfree_baggages: int,
    insurance: str,
):
    _need(user := state["users"].get(user_id), "user not found")
    legs, methods = [_priced(state, leg, cabin, len(passengers)) for leg in flights], user["payment_methods"]
    total = (sum(leg["price"] for leg in legs) + (30 if insurance == "yes" else 0)) * len(
        passengers
    ) + 50 * nonfree_baggages
    for payment in payment_methods:
        _need(method := methods.get(name := payment["payment_id"]), f"payment method {name} not found")
        _need(
            method.get("amount", payment["amount"]) >= payment["amount"], f"not enough balance in payment method {name}"
        )
    paid = sum(payment["amount"] for payment in payment_methods)
    _need(paid == total, f"payment amount does not add up, total price is {total}, but paid {paid}")
    for payment in payment_methods:
        method = methods[payment["payment_id"]]
        if method["source"] == "gift_card":
            method["amount"] -= payment["amount"]
        elif method["source"] == "certificate":
            del methods[payment["payment_id"]]
    new_id = next((name for name in ("HATHAT", "HATHAU") if name not in state["reservations"]), "HATHAV")
    user["reservations"].append(new_id)
    state["reservations"][new_id] = {
        "reservation_id": new_id,
        "user_id": user_id,
        "origin": origin,
        "destination": destination,
        "flight_type": flight_type,
        "cabin": cabin,
        "flights": legs,
        "passengers": passengers,
        "insurance": insurance,
        "total_baggages": total_baggages,
        "nonfree_baggages": nonfree_baggages,
        "payment_history": payment_methods,
        "created_at": "2024-05-15T15:00:00",
    }
    return state["reservations"][new_id]


def cancel_reservation(state, reservation_id: str):
    reservation = _reservation(state, reservation_id)
    reservation["payment_history"] += [paid | {"amount": -paid["amount"]} for paid in reservation["payment_history"]]
    reservation["status"] = "cancelled"
    return reservation


def update_reservation_flights(state, reservation_id: str, cabin: str, flights: list, payment_id: str):
    reservation = _reservation(state, reservation_id)
    passengers, legs = len(reservation["passengers"]), []
    kept = {(leg["flight_number"], leg["date"]): leg for leg in reservation["flights"] if cabin == reservation["cabin"]}
    for leg in flights:
        old = kept.get((leg["flight_number"], leg["date"]))
        legs.append(
            leg | {key: old[key] for key in ("price", "origin", "destination")}
            if old
            else _priced(state, leg, cabin, passengers)
        )
    difference = sum(leg["price"] for leg in legs) - sum(leg["price"] for leg in reservation["flights"])
    _charge(state, reservation, payment_id, difference * passengers)
    reservation["flights"] = legs
    return reservation


def update_reservation_baggages(
    state, reservation_id: str, total_baggages: int, nonfree_baggages: int, payment_id: str
):
    reservation = _reservation(state, reservation_id)
    _charge(state, reservation, payment_id, 50 * max(0, nonfree_baggages - reservation["nonfree_baggages"]))
    reservation.update(total_baggages=total_baggages, nonfree_baggages=nonfree_baggages)
    return reservation


def update_reservation_passengers(state, reservation_id: str, passengers: list):
    reservation = _reservation(state, reservation_id)
    _need(len(passengers) == len(reservation["passengers"]), "number of passengers does not match")
    reservation["passengers"] = passengers
    return reservation


def send_certificate(state, user_id: str, amount: int):
    _need(user := state["users"].get(user_id), "user not found")
    for name in (f"certificate_{number}" for number in range(3221322, 3221325)):
        if name not in user["payment_methods"]:
            user["payment_methods"][name] = {"source": "certificate", "amount": amount, "id": name}
            return f"Certificate {name} added to user {user_id} with amount {amount}."
    return None


def suite(folder):
    """One that gives each recorded conversation in that folder its reward."""
    said = (
        "messages | selectattr('role', 'eq', 'assistant') | "
        "rejectattr('tool_calls', 'defined') | map(attribute='content')"
    )
    stopped = "messages[-1].role == 'user' and '###STOP###' in messages[-1].content"
    handed_over = "messages[-1].role == 'tool' and tool_calls[-1].name == 'transfer_to_human_agents'"
    fields = {
        "id": "task_id",
        "messages": "traj",
        "expected_tool_calls": "info.task.actions",
        "vars.outputs": "{{ info.task.outputs or [] }}",
    }
    return {
        "target": "recorded",
        "environment": {"state": str(folder / "airline-db.json.gz"), "tools": __file__},
        "samples": [{"file": str(folder / "gpt-4o-airline.json"), "fields": fields}],
        "checks": [
            "same_state",
            {
                "keyword_check": {
                    "name": "outputs",
                    "keywords": "{{ outputs }}",
                    "allow_none": True,
                    "whole_word": False,
                    "field": f"{{{{ {said} | join(' ') | replace(',', '') }}}}",
                }
            },
            {"formula": {"name": "ended", "value": f"{{{{ ({stopped}) or ({handed_over}) }}}}"}},
        ],
    }
